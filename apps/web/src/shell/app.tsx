import { browserPlatform, indexedDbStorage } from "@rejoin/client";
import { Id } from "@rejoin/protocol";
import { RejoinProvider, useConnectionStatus } from "@rejoin/react";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { usePath } from "../lib/navigation.tsx";
import { THEME_KEY } from "../lib/theme.ts";
import { onStoredText, readText } from "../lib/use-stored-text.ts";
import { ConversationScreen } from "../screens/conversation-screen.tsx";
import { SettingsScreen } from "../screens/settings-screen.tsx";
import { SignedOutScreen, SignInScreen } from "../screens/sign-in-screens.tsx";
import { StartScreen } from "../screens/start-screen.tsx";
import { Shell } from "./shell.tsx";

export function App(): ReactNode {
  const [queries] = useState(() => new QueryClient());
  const path = usePath();
  // Ahead of any render, so that whatever reads the page's colours while rendering gets the new ones.
  useEffect(
    () =>
      onStoredText(() => {
        document.documentElement.dataset.theme = readText(THEME_KEY);
      }),
    [],
  );
  if (path === "/sign-in") return <SignInScreen />;
  return (
    <QueryClientProvider client={queries}>
      <RejoinProvider url={location.origin} platform={browserPlatform} outbox={indexedDbStorage()}>
        <Screens path={path} />
      </RejoinProvider>
    </QueryClientProvider>
  );
}

function Screens({ path }: { path: string }): ReactNode {
  if (useConnectionStatus() === "signed-out") return <SignedOutScreen />;
  const { data: id } = Id.safeParse(/^\/c\/(.*)/.exec(path)?.[1]);
  if (id) {
    return (
      <Shell>
        <ConversationScreen key={id} id={id} />
      </Shell>
    );
  }
  return <Shell>{path === "/settings" ? <SettingsScreen /> : <StartScreen />}</Shell>;
}
