"use client";

import { RejoinProvider, useConversation } from "@rejoin/react";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useState } from "react";

export function Reader({ id, url }: { id: string; url: string }) {
  const [queries] = useState(() => new QueryClient());
  async function getToken() {
    const reply = await fetch(`/api/chat/${id}/token`, { method: "POST" });
    return reply.status === 403 ? null : reply.json();
  }
  return (
    <QueryClientProvider client={queries}>
      <RejoinProvider key={id} url={url} getToken={getToken}>
        <Messages id={id} />
      </RejoinProvider>
    </QueryClientProvider>
  );
}

function Messages({ id }: { id: string }) {
  const { snapshot, phase } = useConversation(id);
  return (
    <main>
      {snapshot?.messages.rows.map(({ id, text }) => text && <article key={id}>{text}</article>)}
      <p role="status">{phase}</p>
    </main>
  );
}
