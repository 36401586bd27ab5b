import { reply } from "@rejoin/testing";

export const call = (id, name, input, output, { state = "completed", ...fields } = {}) =>
  reply(id, "", { kind: "tool", data: { name, state, callId: id, input, output }, turnId: "t", ...fields });
export const command = (id, output = "ok", fields) => call(id, "Bash", { command: `make ${id}` }, output, fields);
export const commands = (prefix, count) => Array.from({ length: count }, (_, nth) => command(`${prefix}${nth}`));
export const plan = (id, ...states) =>
  reply(id, "", {
    kind: "plan",
    turnId: "t",
    data: { entries: states.map((state, nth) => ({ text: `Task ${nth + 1}`, state })) },
  });
