import { indexedDbStorage } from "@rejoin/client";
import { Id } from "@rejoin/protocol";
import { RejoinProvider, useConnectionStatus, useRejoin } from "@rejoin/react";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { readFile } from "../attachments/file-store.ts";
import { watchPresence } from "../chat/presence.ts";
import { pagePlatform } from "../lib/early-socket.ts";
import { onAddress, usePath } from "../lib/navigation.tsx";
import { loadCopy } from "../offline/device-copy.ts";
import { loadKeptReads } from "../offline/kept-reads.ts";
import { startWorker } from "../offline/service-worker.ts";
import { fetchWhileSignedIn, setSignedOut, signInState, useSignInState } from "../offline/sign-in-state.ts";
import { useDeviceCopy } from "../offline/use-device-copy.ts";
import { ConversationScreen } from "../screens/conversation-screen.tsx";
import { GoneScreen, SettingsScreen, StartScreen, TrashScreen } from "../screens/deferred-screens.tsx";
import { SignedOutScreen, SignInScreen } from "../screens/sign-in-screens.tsx";
import { NeedsYouCount } from "../ui/page-title.tsx";
import { Shell } from "./shell.tsx";
import { useNeedingYou } from "./use-recent-conversations.ts";
import { useTheme } from "./use-theme.ts";

export function App(): ReactNode {
  const path = usePath();
  useTheme();
  useEffect(startWorker, []);
  useEffect(watchPresence, []);
  const state = useSignInState();
  const isFollowingLink = path === "/sign-in";
  const mustReload = state === "superseded" && !isFollowingLink;
  useEffect(() => void (mustReload && location.reload()), [mustReload]);
  if (isFollowingLink) return <SignInScreen />;
  if (mustReload) return null;
  return state === "signed-in" ? <Connected path={path} /> : <SignedOutScreen />;
}

function Connected({ path }: { path: string }): ReactNode {
  const [queries] = useState(() => new QueryClient());
  const [hasKeptReads, setHasKeptReads] = useState(false);
  useEffect(() => void loadKeptReads(queries).then(() => setHasKeptReads(true)), [queries]);
  if (!hasKeptReads) return null;
  return (
    <QueryClientProvider client={queries}>
      <RejoinProvider
        url={location.origin}
        platform={pagePlatform}
        outbox={indexedDbStorage()}
        readAttachment={readFile}
        fetch={fetchWhileSignedIn}
        loadCopy={loadCopy}
        brief
      >
        <Screens path={path} />
      </RejoinProvider>
    </QueryClientProvider>
  );
}

function Screens({ path }: { path: string }): ReactNode {
  const isRefused = useConnectionStatus() === "signed-out";
  useEffect(() => void (isRefused && signInState() === "signed-in" && setSignedOut("refused")), [isRefused]);
  useDeviceCopy();
  const needingYou = useNeedingYou()?.length;
  useEffect(() => {
    if (needingYou === undefined) return undefined;
    setBadge(needingYou);
    // Nobody who has signed out is needed.
    return () => setBadge(0);
  }, [needingYou]);
  return (
    <NeedsYouCount value={needingYou ?? 0}>
      <Shell>{screenAt(path)}</Shell>
    </NeedsYouCount>
  );
}

/** Only an installed app has a badge, and a browser may refuse it. */
const setBadge = (count: number): void => void navigator.setAppBadge?.(count).catch(() => {});

function screenAt(path: string): ReactNode {
  const { data: id } = Id.safeParse(/^\/c\/(.*)/.exec(path)?.[1]);
  if (id) return <Visit key={id} id={id} />;
  if (path === "/gone") return <GoneScreen />;
  if (path === "/trash") return <TrashScreen />;
  return path === "/settings" ? <SettingsScreen /> : <StartScreen />;
}

/** Removal is final for a screen. Following a link to it makes a new one, since it may have been shared again. */
function Visit({ id }: { id: string }): ReactNode {
  const sync = useRejoin().conversation(id);
  const [visit, setVisit] = useState(0);
  useEffect(() => onAddress(() => sync.status.phase === "removed" && setVisit((last) => last + 1)), [sync]);
  return <ConversationScreen key={visit} id={id} />;
}
