// Runs in the page before the app does, so that times are taken there and not across the link to the browser.
(() => {
  const row = (id) => document.querySelector(`[data-message-id="${id}"]`);
  const isLive = () => document.querySelector('[aria-label="Connection"]')?.textContent === "Live";
  const isCurrent = (id) => isLive() && row(id)?.checkVisibility();

  async function untilFrame(isMet, what) {
    const deadline = performance.now() + 60_000;
    do {
      await new Promise(requestAnimationFrame);
      if (performance.now() > deadline) throw new Error(`The page did not show ${what}.`);
    } while (!isMet());
    await new Promise((resolve) => setTimeout(resolve));
  }

  /** Gives the time just after the first frame that shows the message on a live page. */
  async function untilPainted(id) {
    await untilFrame(() => isCurrent(id), id);
    return performance.now();
  }

  const opened = untilPainted("newest");
  opened.catch(() => {});
  const shown = untilFrame(() => row("newest")?.checkVisibility(), "any text").then(() => performance.now());
  shown.catch(() => {});
  const longTasks = [];
  let redraw;

  window.probe = {
    opened: () => opened,
    shown: () => shown,

    /** Null if the page has recovered by itself, before the signal. */
    async wake(id, sleptMs = 0) {
      if (row(id)) return null;
      const { now } = Date;
      Date.now = () => now() + sleptMs;
      const wokenAt = performance.now();
      window.dispatchEvent(new Event("online"));
      return (await untilPainted(id)) - wokenAt;
    },

    signalOnline: () => void window.dispatchEvent(new Event("online")),

    /** Gives the time of day just after the first frame in which the last message has that text, on a live page. */
    async untilShown(text) {
      const isShown = () =>
        isLive() && [...document.querySelectorAll("[data-message-id]")].at(-1)?.textContent.includes(text);
      await untilFrame(isShown, text);
      return Date.now();
    },

    watchLongTasks() {
      const observer = new PerformanceObserver((list) => longTasks.push(...list.getEntries()));
      observer.observe({ type: "longtask" });
    },
    longTasks: () => longTasks.map(({ duration }) => duration),

    watchRedraws(id) {
      redraw = Promise.withResolvers();
      new MutationObserver(() => redraw.resolve()).observe(row(id), {
        subtree: true,
        childList: true,
        characterData: true,
      });
    },
    /** Resolves just after the frame that shows the watched message's next change. */
    async untilRedrawn() {
      await redraw.promise;
      await untilFrame(() => true);
      redraw = Promise.withResolvers();
    },

    /** The message's exact text, as its Copy button gives it. */
    copy: (id) =>
      new Promise((resolve) => {
        navigator.clipboard.writeText = async (text) => resolve(text);
        row(id).querySelector("footer button").click();
      }),
  };
})();
