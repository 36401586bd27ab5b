import { useAction } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { encode } from "uqr";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Command, ErrorText, Hint } from "../ui/notices.tsx";
import { WhileValid } from "./while-valid.tsx";

const FATES = {
  used: "The code has been used, and a device has signed in with it.",
  expired: "The code has expired.",
  revoked: "The code has been cancelled.",
};

export function Pairing({ possible }: { possible: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  const { data: link, error, mutate } = useAction("createPairing");
  const begin = (): void => {
    setOpen(true);
    if (possible) mutate({});
  };
  return (
    <>
      <Button className="self-start" onClick={begin}>
        Pair a phone
      </Button>
      {open && (
        <Dialog title="Pair a phone" onClose={() => setOpen(false)}>
          {!possible && <SetUp />}
          {link && (
            <WhileValid key={link.secretId} secret={link} fates={FATES}>
              <QrCode text={link.url} />
              <Copyable name="Pairing link" text={link.url}>
                Scan it with the phone's camera. It signs in as you, once, within {link.expiresIn / 60} minutes.
              </Copyable>
            </WhileValid>
          )}
          <ErrorText error={error} />
          <div className="flex justify-end gap-2">
            {possible && <Button onClick={begin}>New code</Button>}
            <Button onClick={() => setOpen(false)}>Done</Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

function SetUp(): ReactNode {
  return (
    <>
      <p>This server does not yet have an address that a phone can reach.</p>
      <ol className="flex list-decimal flex-col gap-2 pl-5 text-sm">
        <li>Put it behind a reverse proxy with HTTPS, such as Caddy, or a private tunnel, such as Tailscale.</li>
        <li>
          Start it again with <Command>--public-url</Command> and that address.
        </li>
      </ol>
      <Hint>The steps are in docs/phone.md, in Rejoin's source.</Hint>
    </>
  );
}

/** Always dark on white, whatever the theme, since not every camera reads the reverse. */
function QrCode({ text }: { text: string }): ReactNode {
  const { data, size } = encode(text, { ecc: "M", border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg
      role="img"
      aria-label="Pairing code"
      viewBox={`0 0 ${size} ${size}`}
      className="mx-auto size-64 rounded-xl bg-white"
    >
      <path d={squares.join("")} shapeRendering="crispEdges" />
    </svg>
  );
}
