// Short ways to write ops.
import type { MessagePatch, Op, TurnPatch } from "@rejoin/protocol";

type Fields = Omit<MessagePatch, "id">;

export const put = (id: string, text: string, fields?: Fields): Op => ({
  type: "message.put",
  message: { id, role: "user", text, ...fields },
});
export const reply = (id: string, text: string, fields?: Fields): Op => put(id, text, { role: "assistant", ...fields });
export const begin = (id: string, fields?: Fields): Op => reply(id, "", { status: "streaming", ...fields });
export const append = (id: string, text: string): Op => ({ type: "message.append", id, text });
export const edit = (id: string, fields: Fields): Op => ({ type: "message.put", message: { id, ...fields } });
export const finish = (id: string): Op => edit(id, { status: "complete" });
export const remove = (id: string): Op => ({ type: "message.delete", id });
export const turn = (id: string, status: TurnPatch["status"]): Op => ({ type: "turn.put", turn: { id, status } });

/** Prompts `m1`, `m2`… that say "message 1", "message 2"… */
export const numbered = (count: number): Op[] =>
  Array.from({ length: count }, (_, index) => put(`m${index + 1}`, `message ${index + 1}`));

export const texts = (messages: readonly { text: string }[]): string[] => messages.map(({ text }) => text);
