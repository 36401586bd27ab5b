import { CLOSE_NORMAL } from "@rejoin/protocol";
import type { Terminals, Viewer } from "@rejoin/terminals";
import type { Uplink } from "./uplink.ts";

/** Gives each socket that looks at a pane, on whichever server, a viewer here. They end with the link. */
export function serveViews({ connection, lost }: Uplink, terminals: Terminals): void {
  const viewers = new Map<string, Viewer>();
  const end = (id: string): void => {
    viewers.get(id)?.end();
    viewers.delete(id);
  };
  connection.frames.add((frame) => {
    if (frame.type === "view.text") viewers.get(frame.id)?.receive(frame.text);
    else if (frame.type === "view.close") end(frame.id);
    else if (frame.type === "view.open") {
      const { id, paneId } = frame;
      const viewer = terminals.view(paneId, {
        send: (text) => connection.send({ type: "view.text", id, text }),
        close(code) {
          if (viewers.delete(id)) connection.send({ type: "view.close", id, isFinal: code === CLOSE_NORMAL });
        },
      });
      viewers.set(id, viewer);
    }
  });
  lost.add(() => {
    for (const id of viewers.keys()) end(id);
  });
}
