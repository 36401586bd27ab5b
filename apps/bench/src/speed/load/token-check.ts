import { tokenText } from "./tokens.ts";

/** Checks that one reader gets every token of its conversation, once and in order. */
export class TokenCheck {
  count = 0;
  readonly conversation: number;

  constructor(conversation: number) {
    this.conversation = conversation;
  }

  receive(text: string): void {
    for (let at = 0; at < text.length; this.count++) {
      const expected = tokenText(this.conversation, this.count);
      if (!text.startsWith(expected, at)) {
        this.#fail(`token ${this.count} should be "${expected}", but "${text.slice(at, at + 20)}" came`);
      }
      at += expected.length;
    }
  }

  assertHolds(written: number): void {
    if (this.count !== written) this.#fail(`${written} tokens were written, and ${this.count} came`);
  }

  #fail(fault: string): never {
    throw new Error(`In conversation ${this.conversation}, ${fault}.`);
  }
}
