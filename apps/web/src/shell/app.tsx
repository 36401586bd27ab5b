import { browserPlatform, indexedDbStorage } from "@rejoin/client";
import { Id } from "@rejoin/protocol";
import { RejoinProvider, useConnectionStatus } from "@rejoin/react";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { usePath } from "../lib/navigation.tsx";
import { DeviceCopyProvider } from "../offline/device-copy-context.tsx";
import { forgetServerData, watchForHandOver } from "../offline/forget-user.ts";
import { startWorker } from "../offline/service-worker.ts";
import { ConversationScreen } from "../screens/conversation-screen.tsx";
import { SettingsScreen } from "../screens/settings-screen.tsx";
import { SignedOutScreen, SignInScreen } from "../screens/sign-in-screens.tsx";
import { StartScreen } from "../screens/start-screen.tsx";
import { Shell } from "./shell.tsx";
import { useTheme } from "./use-theme.ts";

export function App(): ReactNode {
  const path = usePath();
  useTheme();
  useEffect(startWorker, []);
  useEffect(watchForHandOver, []);
  return path === "/sign-in" ? <SignInScreen /> : <Connected path={path} />;
}

/** Made anew at each sign-in, so that nothing read for one user is shown to the next. */
function Connected({ path }: { path: string }): ReactNode {
  const [queries] = useState(() => new QueryClient());
  return (
    <QueryClientProvider client={queries}>
      <RejoinProvider url={location.origin} platform={browserPlatform} outbox={indexedDbStorage()}>
        <Screens path={path} />
      </RejoinProvider>
    </QueryClientProvider>
  );
}

function Screens({ path }: { path: string }): ReactNode {
  const isSignedOut = useConnectionStatus() === "signed-out";
  useEffect(() => void (isSignedOut && forgetServerData()), [isSignedOut]);
  if (isSignedOut) return <SignedOutScreen />;
  return (
    <DeviceCopyProvider>
      <Shell>{screenAt(path)}</Shell>
    </DeviceCopyProvider>
  );
}

function screenAt(path: string): ReactNode {
  const { data: id } = Id.safeParse(/^\/c\/(.*)/.exec(path)?.[1]);
  if (id) return <ConversationScreen key={id} id={id} />;
  return path === "/settings" ? <SettingsScreen /> : <StartScreen />;
}
