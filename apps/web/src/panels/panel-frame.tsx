import { PanelHost } from "@rejoin/client";
import type { Handshake, Plugin } from "@rejoin/protocol";
import { useRejoin } from "@rejoin/react";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/notices.tsx";
import { usePanelTheme } from "./use-panel-theme.ts";

const HELLO: Handshake = "rejoin:hello";
const WELCOME: Handshake = "rejoin:welcome";
/** A panel says hello once each time that it loads, and has no other use for the window. */
const MAX_WINDOW_MESSAGES = 50;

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
  const theme = usePanelTheme();
  const [host, setHost] = useState<PanelHost | null>(null);
  const open = useEffectEvent(openMessage);
  const flood = useEffectEvent(onFlood);
  const connect = useEffectEvent(
    (port: MessagePort) => new PanelHost({ client, plugin, conversationId, port, openMessage: open, onFlood: flood }),
  );

  // In place before the frame can load, since its hello is said only once.
  useLayoutEffect(() => {
    let connected: PanelHost | undefined;
    let heard = 0;
    const onMessage = ({ source, data }: MessageEvent): void => {
      // Every panel's origin is "null", so only its window tells one from another.
      const panel = frame.current?.contentWindow;
      if (!panel || source !== panel) return;
      if (++heard > MAX_WINDOW_MESSAGES) flood();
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
    <iframe
      ref={frame}
      title={plugin.title}
      src={plugin.panelPath}
      sandbox="allow-scripts allow-forms"
      className="min-h-0 w-full flex-1"
    />
  );
}
