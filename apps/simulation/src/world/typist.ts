import type { OutboxEntry } from "@rejoin/client";
import { newId, RejoinError } from "@rejoin/protocol";
import type { MeantChat } from "../checks/prompts.ts";
import { AGENT_IDS, TALK_ID } from "./fixtures.ts";
import type { Tab } from "./tab.ts";
import type { World } from "./world.ts";

/** The owner at the keyboard. They do one thing at a time, in any of their tabs, and remember what they meant to send. */
export class Typist {
  readonly chats: MeantChat[] = [{ id: TALK_ID, agent: AGENT_IDS[0], texts: [] }];
  /** The tab in which they are in the middle of something. */
  busyIn: Tab | null = null;
  readonly #world: World;
  #count = 0;

  constructor(world: World) {
    this.#world = world;
  }

  /** To a new chat, to one that the tab's outbox has prompts for, or to the one that every run begins with. */
  send(tab: Tab, count: number): void {
    const { random } = this.#world;
    this.#act(tab, async () => {
      const id = random.pick(tab.client.outbox.entries)?.conversationId ?? TALK_ID;
      const known = this.chats.find((chat) => chat.id === id);
      const isNew = !known || random.chance(0.3);
      const chat = isNew ? this.#newChat() : known;
      for (let sent = 0; sent < count; sent++) {
        const startWith = isNew && sent === 0 ? chat.agent : this.#firstOf(tab, chat)?.startWith;
        await this.#add(tab, chat, chat.texts.length, startWith);
      }
    });
  }

  /** Presses Edit and sends a new version, or presses Discard, on a prompt that the tab shows, however stale that is. */
  takeBack(tab: Tab, wanted?: OutboxEntry): void {
    const { outbox } = tab.client;
    const { random, scheduler } = this.#world;
    const entry = wanted ?? random.pick(outbox.entries.filter(({ state }) => state !== "accepted"));
    const chat = this.chats.find(({ texts }) => entry && texts.includes(entry.text));
    if (!entry || !chat) return;
    this.#act(tab, async () => {
      // A restore can undo a conversation, and no new version would get through to that.
      const isEdit = entry.rejection?.code !== "not_found" && random.chance(0.8);
      scheduler.note(`${tab.hardware.name} ${isEdit ? "edits" : "discards"} ${JSON.stringify(entry.text)}`);
      await (isEdit ? outbox.edit(entry.id, () => {}) : outbox.withdraw(entry.id));
      const place = chat.texts.indexOf(entry.text);
      chat.texts.splice(place, 1);
      if (!isEdit) return;
      await new Promise<void>((typed) => tab.hardware.clock.after(random.between(0, 600), typed));
      const first = this.#firstOf(tab, chat);
      // As on the page, a new chat's agent can be chosen again along with its first prompt.
      if (!first && entry.startWith) {
        const fresh = this.#newChat();
        return this.#add(tab, fresh, 0, fresh.agent);
      }
      if (first?.startWith && first.id === entry.id) chat.agent = random.pick(AGENT_IDS);
      return this.#add(tab, chat, place, first?.startWith && chat.agent);
    });
  }

  /** Presses Try again on what a proxy refused, and takes back what the server did. */
  dealWithRefusal(tab: Tab): void {
    const entry = tab.client.outbox.entries.find(({ state }) => state === "rejected");
    if (entry?.rejection?.retryable) this.#act(tab, () => tab.client.outbox.retry(entry.id));
    else if (entry) this.takeBack(tab, entry);
  }

  #act(tab: Tab, act: () => Promise<void>): void {
    if (this.busyIn || tab.hardware.asleep) return;
    this.busyIn = tab;
    void act()
      .catch((error) => {
        if (!(error instanceof RejoinError)) throw error;
        this.#world.scheduler.note(`${tab.hardware.name} is told: ${error.message}`);
      })
      .finally(() => {
        this.busyIn = null;
      });
  }

  #newChat(): MeantChat {
    const chat = { id: newId(), agent: this.#world.random.pick(AGENT_IDS), texts: [] };
    this.chats.push(chat);
    return chat;
  }

  #firstOf({ client }: Tab, { id }: MeantChat): OutboxEntry | undefined {
    return client.outbox.entries.find(({ conversationId }) => conversationId === id);
  }

  async #add(tab: Tab, chat: MeantChat, place: number, startWith: string | undefined): Promise<void> {
    const text = ` Prompt ${++this.#count}\n`;
    this.#world.scheduler.note(`${tab.hardware.name} sends ${JSON.stringify(text)} to ${chat.id}, of ${chat.agent}`);
    chat.texts.splice(place, 0, text);
    chat.id = await tab.client.outbox.add({ conversationId: chat.id, text, startWith });
  }
}
