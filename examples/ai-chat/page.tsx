import { useChat } from "@ai-sdk/react";
import { RejoinChatTransport } from "@rejoin/ai-sdk";
import { useRejoinChat } from "@rejoin/ai-sdk/react";
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";

location.hash ||= await (await fetch("/api/chats", { method: "POST" })).text();
const id = location.hash.slice(1);
const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses;
const transport = new RejoinChatTransport({
  url: "http://127.0.0.1:4280",
  async getToken(chatId) {
    const reply = await fetch(`/api/chat/${chatId}/token`, { method: "POST" });
    return reply.status === 403 ? null : reply.json();
  },
});

function Chat(): ReactNode {
  const chat = useRejoinChat(useChat({ id, transport, sendAutomaticallyWhen }), transport);
  const isBusy = chat.status === "submitted" || chat.status === "streaming";

  function show(part: UIMessage["parts"][number], place: number): ReactNode {
    if (part.type === "text") return part.text;
    if (!isToolUIPart(part)) return null;
    const { state, input, output, approval } = part;
    return (
      <p key={place}>
        {`${getToolName(part)} ${JSON.stringify(input)}: ${output ?? state} `}
        {state === "approval-requested" && (
          <button type="button" onClick={() => chat.addToolApprovalResponse({ id: approval.id, approved: true })}>
            Approve
          </button>
        )}
      </p>
    );
  }

  return (
    <>
      {chat.messages.map((message) => (
        <article key={message.id} aria-label={message.role}>
          {message.parts.map(show)}
        </article>
      ))}
      <p role="status">{chat.error?.message ?? chat.status}</p>
      <form action={(form) => void chat.sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" required />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
        <button
          type="button"
          disabled={chat.messages.length === 0}
          onClick={() => (isBusy ? chat.stop() : chat.regenerate())}
        >
          {isBusy ? "Stop" : "Regenerate"}
        </button>
      </form>
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <Chat />
  </StrictMode>,
);
