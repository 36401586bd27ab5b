// What the tests have a model stream.
export const text = (id, ...deltas) => [
  { type: "text-start", id },
  ...deltas.map((delta) => ({ type: "text-delta", id, delta })),
  { type: "text-end", id },
];
export const step = (...chunks) => [{ type: "start-step" }, ...chunks.flat(), { type: "finish-step" }];
export const reply = (messageId, ...chunks) => [
  { type: "start", messageId },
  ...chunks.flat(),
  { type: "finish", finishReason: "stop" },
];
export const call = (toolCallId, more) => ({
  type: "tool-input-available",
  toolCallId,
  toolName: "look",
  input: { at: toolCallId },
  ...more,
});

export const EVERY_KIND = [
  { type: "start", messageId: "a 1/ü", messageMetadata: { model: "m", usage: { in: 1 } } },
  ...step(
    { type: "reasoning-start", id: "0" },
    { type: "reasoning-delta", id: "0", delta: "Hm\0" },
    { type: "reasoning-end", id: "0", providerMetadata: { p: { signature: "s" } } },
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta: "One \ud83d" },
    { type: "data-progress", id: "p", data: 1 },
    { type: "text-delta", id: "0", delta: "\ude00" },
    { type: "text-end", id: "0" },
    { type: "tool-input-start", toolCallId: "c1", toolName: "look", title: "Look" },
    { type: "tool-input-delta", toolCallId: "c1", inputTextDelta: '{"at":' },
    { type: "tool-input-delta", toolCallId: "c1", inputTextDelta: '"c1"}' },
    call("c1", { providerMetadata: { p: { id: 1 } } }),
    { type: "tool-output-available", toolCallId: "c1", output: "half", preliminary: true },
    { type: "tool-output-available", toolCallId: "c1", output: { seen: [1, null] } },
    call("c2", { dynamic: true, providerExecuted: true }),
    { type: "tool-output-error", toolCallId: "c2", errorText: "No luck" },
    { type: "tool-input-error", toolCallId: "c4", toolName: "look", input: { at: 4 }, errorText: "Bad", dynamic: true },
    { type: "tool-input-error", toolCallId: "c3", toolName: "look", input: "{oops", errorText: "Bad input" },
  ),
  ...step(
    text("0", "Two"),
    { type: "file", mediaType: "image/png", url: "data:image/png;base64,AAAA" },
    { type: "source-url", sourceId: "s1", url: "https://example.com", title: "Example" },
    { type: "source-document", sourceId: "s2", mediaType: "text/plain", title: "Notes" },
    { type: "data-progress", id: "p", data: 2 },
    { type: "data-note", data: { kept: true } },
    { type: "data-toast", data: "passing", transient: true },
    call("page"),
    ...["yes", "no"].flatMap((id) => [call(id), { type: "tool-approval-request", toolCallId: id, approvalId: id }]),
  ),
  { type: "finish", finishReason: "tool-calls", messageMetadata: { usage: { out: 2 } } },
];
export const AFTER_APPROVALS = reply(
  undefined,
  { type: "tool-output-available", toolCallId: "yes", output: "done" },
  { type: "tool-output-denied", toolCallId: "no" },
  step(text("0", "Three")),
);
export const FILE = { type: "file", mediaType: "text/plain", filename: "a.txt", url: "data:text/plain;base64,aGk=" };
