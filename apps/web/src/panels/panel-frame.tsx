import { PanelHost } from "@rejoin/client";
import type { Handshake, Plugin } from "@rejoin/protocol";
import { useConnectionStatus, useOnReconnect, useRejoin } from "@rejoin/react";
import { clsx } from "clsx";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { usePageTheme } from "../lib/use-page-theme.ts";
import { readText, storeText } from "../lib/use-stored-text.ts";
import { panelCopies } from "../offline/panel-copies.ts";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/notices.tsx";
import { PanelNotice, TroubleNotice } from "./panel-notice.tsx";

const LOADED: Handshake = "rejoin:loaded";
const HELLO: Handshake = "rejoin:hello";
const WELCOME: Handshake = "rejoin:welcome";
/** A panel says two things each time that it loads, and has no other use for the window. */
const MAX_WINDOW_MESSAGES = 50;
const RELOAD_AFTER_MS = 5000;

export interface PanelProps {
  plugin: Plugin;
  conversationId: string;
  openMessage(messageId: string): Promise<boolean>;
}

export function PanelFrame(props: PanelProps): ReactNode {
  // A new generation is a new plugin, with a frame, a scope and a record of its own.
  const { generation } = props.plugin;
  const [flooded, setFlooded] = useState<number | null>(null);
  if (flooded !== generation) return <Frame key={generation} {...props} onFlood={() => setFlooded(generation)} />;
  return (
    <EmptyState title="This panel was stopped">
      It sent far too many messages.
      <Button onClick={() => setFlooded(null)}>Reload it</Button>
    </EmptyState>
  );
}

function Frame({ plugin, conversationId, openMessage, onFlood }: PanelProps & { onFlood(): void }): ReactNode {
  const client = useRejoin();
  const frame = useRef<HTMLIFrameElement>(null);
  const theme = usePageTheme();
  const [host, setHost] = useState<PanelHost | null>(null);
  const open = useEffectEvent(openMessage);
  const flood = useEffectEvent(onFlood);
  const unsentKey = `rejoin.panels.${plugin.id}.unsent`;
  const unsent = { read: () => readText(unsentKey), write: (text: string) => storeText(unsentKey, text) };
  const connect = useEffectEvent((port: MessagePort) => {
    const copy = panelCopies.loaded.get(conversationId)?.[plugin.id];
    return new PanelHost({ client, plugin, conversationId, port, unsent, copy, openMessage: open, onFlood: flood });
  });
  useEffect(
    () => (host ? panelCopies.keep(conversationId, plugin.id, host.scope) : undefined),
    [host, conversationId, plugin.id],
  );

  // A frame fires `load` for the browser's error page too, so only the panel's own word shows that it has come.
  const [isLoaded, setLoaded] = useState(false);
  const [attempt, setAttempt] = useState({ number: 0, hasEnded: false });
  const isOffline = useConnectionStatus() === "offline";
  const hasFailed = attempt.hasEnded && !isLoaded;
  const reload = (): void => setAttempt({ number: attempt.number + 1, hasEnded: false });
  const reloadLater = useEffectEvent(reload);
  useOnReconnect(() => void (isLoaded || reload()));
  useEffect(() => {
    if (!hasFailed || isOffline) return undefined;
    const timer = setTimeout(reloadLater, RELOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, [hasFailed, isOffline]);

  // In place before the frame can load, since its hello is said only once.
  useLayoutEffect(() => {
    let connected: PanelHost | undefined;
    let heard = 0;
    const onMessage = ({ source, data }: MessageEvent): void => {
      // Every panel's origin is "null", so only its window tells one from another.
      const panel = frame.current?.contentWindow;
      if (!panel || source !== panel) return;
      if (++heard > MAX_WINDOW_MESSAGES) flood();
      else if (data === LOADED) setLoaded(true);
      else if (data === HELLO) {
        const { port1, port2 } = new MessageChannel();
        connected?.close();
        connected = connect(port1);
        setHost(connected);
        panel.postMessage(WELCOME, "*", [port2]);
      }
    };
    window.addEventListener("message", onMessage);
    return () => {
      window.removeEventListener("message", onMessage);
      connected?.close();
    };
  }, []);
  useEffect(() => host?.setTheme(theme), [host, theme]);

  return (
    <>
      <div role="status" className="shrink-0">
        {host && <TroubleNotice scope={host.scope} />}
        {!isLoaded && isOffline && <PanelNotice>Rejoin is out of reach. This will load once it is back.</PanelNotice>}
        {hasFailed && !isOffline && <PanelNotice onRetry={reload}>This panel could not be loaded.</PanelNotice>}
      </div>
      <iframe
        key={attempt.number}
        ref={frame}
        title={plugin.title}
        src={plugin.panelPath}
        sandbox="allow-scripts allow-forms"
        onLoad={() => setAttempt({ ...attempt, hasEnded: true })}
        className={clsx("min-h-0 w-full flex-1", !isLoaded && "invisible")}
      />
    </>
  );
}
