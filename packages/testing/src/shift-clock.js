// Preloaded into a server under test, so that a test can move its wall clock. It is JavaScript because Node loads it.
const realNow = Date.now;
let offsetMs = Number(process.env.REJOIN_TEST_CLOCK_SHIFT_MS ?? 0);
Date.now = () => realNow() + offsetMs;

if (process.send) {
  process.on("message", (ms) => {
    if (typeof ms !== "number") return;
    offsetMs += ms;
    process.send("shifted");
  });
  // A test run that is killed must leave no server behind.
  process.on("disconnect", () => process.exit(1));
  process.channel.unref();
}
