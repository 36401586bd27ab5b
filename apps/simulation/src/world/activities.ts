import type { Chat } from "./chat.ts";
import type { Stage } from "./stage.ts";
import type { Tab } from "./tab.ts";

/** Something that happens at one step of a run. It is given a tab that is awake. */
export interface Action {
  name: string;
  weight: number;
  run(stage: Stage, tab: Tab): unknown;
}

/** Writes now and again over the next moments, so that whatever else is under way has changes to miss. */
export function keepWriting(stage: Stage, writes: number, overMs: number): void {
  const { random } = stage.world;
  const writer = stage.pickWriter();
  for (let count = 0; count < writes; count++)
    stage.later(random.between(0, overMs), null, () =>
      random.chance(0.3) ? writer.stream(3) : writer.write(random.between(1, 4)),
    );
}

export function scrollPanel({ world: { random } }: Stage, { panel, hardware }: Tab): void {
  const feed = panel && random.pick(panel.feeds);
  if (!feed || hardware.asleep) return;
  panel.loadMore(feed);
  if (random.chance(0.3)) panel.loadMore(feed);
}

function withChat(use: (chat: Chat, stage: Stage) => unknown): Action["run"] {
  return (stage, tab) => {
    const chat = stage.world.random.pick(tab.chats.filter(({ mounted }) => mounted));
    if (chat) void use(chat, stage);
    keepWriting(stage, 1, tab.hardware.latencyMs * 2);
  };
}

/** What people and programs do when nothing is wrong. */
export const ACTIVITIES: Action[] = [
  { name: "writes", weight: 5, run: (stage) => keepWriting(stage, 2, 400) },
  { name: "an answer streams", weight: 1.5, run: (stage) => stage.pickWriter().stream(8) },
  { name: "a burst", weight: 1, run: (stage) => stage.pickWriter().add(stage.world.random.between(6, 20)) },
  { name: "a rename", weight: 1, run: (stage) => stage.pickWriter().rename() },
  { name: "older messages", weight: 3, run: withChat(({ sync }) => sync.loadOlder()) },
  { name: "newer messages", weight: 1, run: withChat(({ sync }) => sync.loadNewer()) },
  {
    name: "a jump",
    weight: 1.5,
    run: withChat((chat, { world: { ledger, random } }) => {
      const target = random.pick(ledger.history(chat.reader.conversationId).current("messages"));
      chat.sync.keepPlace = random.chance(0.5);
      return chat.jump(target && random.chance(0.6) ? target.id : null);
    }),
  },
  {
    name: "a chat is opened or left",
    weight: 1.5,
    run({ world: { random } }, { chats }) {
      const chat = random.pick(chats);
      chat?.toggle();
      if (random.chance(0.3)) chat?.toggle();
    },
  },
  {
    name: "a panel is scrolled",
    weight: 3,
    run(stage, tab) {
      scrollPanel(stage, tab);
      keepWriting(stage, 1, tab.hardware.latencyMs * 2);
    },
  },
  {
    name: "a panel is opened or closed",
    weight: 1,
    run(stage, tab) {
      if (tab.panel && stage.world.random.chance(0.5)) tab.closePanel();
      else tab.openPanel(stage.pickWriter().conversationId);
    },
  },
  { name: "a reload", weight: 0.3, run: (stage, tab) => stage.reload(tab) },
  { name: "Retry", weight: 0.7, run: (_, tab) => pressRetry(tab) },
];

/** Wherever the button shows, and in a removed chat, where an app on the AI SDK retries too. */
export function pressRetry({ chats, panel }: Tab): void {
  for (const { sync, mounted } of chats) if (mounted && ["failed", "removed"].includes(sync.status.phase)) sync.retry();
  if (panel?.feeds.some((feed) => panel.scope.statusOf(feed).error)) panel.retry();
}
