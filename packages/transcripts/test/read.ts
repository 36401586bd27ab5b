import { FORMATS, TranscriptReader } from "../src/index.ts";

/** What a transcript shows, given its bytes in these pieces. */
export function read(agent, ...pieces) {
  let reader = new TranscriptReader(FORMATS[agent]);
  const ops = pieces.flatMap((piece) => {
    // As after a restart, so that a reader which keeps anything outside its memory is caught.
    reader = new TranscriptReader(FORMATS[agent], { saved: reader.save() });
    return [...reader.push(Buffer.from(piece))];
  });
  const [messages, turns] = [new Map(), new Map()];
  for (const op of ops) {
    if (op.type === "message.put") messages.set(op.message.id, op.message);
    else if (op.type === "turn.put") turns.set(op.turn.id, op.turn);
    else messages.delete(op.id);
  }
  const shown = [...messages.values()];
  return {
    ops,
    messages: shown,
    outline: shown.map(({ role, kind, text, data }) =>
      `${kind === "text" ? role : kind}: ${text || (data?.name ?? data?.path ?? "")}`.trim(),
    ),
    turns: [...turns.values()],
    title: reader.conversation.title,
    usage: reader.conversation.turns.total,
    damagedLines: reader.damagedLines,
  };
}
