"use client";

import { useChat } from "@ai-sdk/react";
import { RejoinChatTransport } from "@rejoin/ai-sdk";
import { useRejoinChat } from "@rejoin/ai-sdk/react";
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";

const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses;

async function getToken(chatId: string): Promise<{ token: string; expiresIn: number } | null> {
  const reply = await fetch(`/api/chat/${chatId}/token`, { method: "POST" });
  return reply.status === 403 ? null : reply.json();
}

export function Chat({ id, rejoinUrl, isNew }: { id: string; rejoinUrl: string; isNew: boolean }): ReactNode {
  const [transport] = useState(() => new RejoinChatTransport({ url: rejoinUrl, getToken }));
  const chat = useRejoinChat(useChat({ id, transport, sendAutomaticallyWhen }), transport);
  const isBusy = chat.status === "submitted" || chat.status === "streaming";

  // The server renders the list of chats, which a new one joins at its first answer.
  const router = useRouter();
  const isListStale = isNew && chat.messages.length > 1;
  useEffect(() => {
    if (isListStale) router.refresh();
  }, [isListStale, router]);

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
    <main>
      {chat.messages.map((message) => (
        <article key={message.id} aria-label={message.role}>
          {message.parts.map(show)}
        </article>
      ))}
      <p role="status">{chat.error?.message ?? (chat.isLoaded ? chat.status : "loading")}</p>
      <form action={(form) => void chat.sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" required />
        <button type="submit" disabled={isBusy || !chat.isLoaded}>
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
    </main>
  );
}
