import type { TypedContent } from "@rejoin/protocol";

export const DEMO_REASONING =
  "I am a script, so there is nothing to think over. A real model's reasoning would appear here, folded away.";

export const DEMO_TOOL_CALL: TypedContent = {
  kind: "tool",
  data: {
    name: "read_script",
    title: "Read the demo's script",
    state: "completed",
    input: { script: "try-to-break-it" },
    output: "Part of the script: no tool was run.",
  },
};

export const DEMO_ANSWER = `**This is a scripted demo, not a model.** It says the same thing whatever you ask, and it \
takes its time so that you can try to break it. To get real answers, add a model in Settings.

## Try to lose this answer

1. **Kill the server**, even with \`kill -9\`, and start it again. This answer goes on meanwhile, and arrives whole.

2. **Reload the page.** The answer comes back from its first word, and keeps streaming.

3. **Open it in a second window.** Both follow along, and either can press Stop.

4. **Go offline** in your browser's developer tools, type a prompt, and come back. It is sent once.

5. **Close the tab.** The answer does not belong to your browser, so it finishes without you.

## Why it holds

Agents run beside the server and not inside it, and what they say waits on disk until the server has stored it. \
Nothing reaches your screen until it is in the database. Each change takes the next number in its conversation, \
and the page remembers the last number that it applied. Coming back is then a small question: what happened after that?

\`\`\`ts
// The page says where it stopped…
socket.send({ type: "subscribe", conversationId, resumeGrant, after: 41 });

// …and the server sends exactly what it missed.
for (const change of await feed.after(41)) {
  view = apply(view, change);
}
\`\`\`

Sometimes that is not enough. After a long sleep the page's grant has expired, and on a bad link a frame can go \
missing. Then the page stops trusting what it holds, reads the conversation again, and swaps the old view for the new \
in one step. You keep your place, and anything that you had typed.

| What happens | What you see |
| --- | --- |
| The link drops | *Offline*, then a note of what was caught up |
| The laptop sleeps | The finished answer when it wakes |
| The server dies | The whole answer, once it is back |
| The power fails | The text so far, and **Continue** |
| You send a prompt now | It waits in the queue, and you can withdraw it |

## What the status means

The status at the top says *Live* only when this page has everything that the server has announced. An open socket is \
not enough, and neither is a half-finished reload. If a read fails, it says so, keeps the old text on screen, and \
offers to try again.

> If this paragraph arrived whole, and every one before it exactly once, then whatever you did was not enough.

That is the end of the script. Send anything to hear it again.`;
