import type { Host, RouteReply } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { useHasWaited } from "../lib/use-has-waited.ts";
import { flawOf, pairingLine } from "../machines/pairing-line.ts";
import { Copyable } from "../ui/copyable.tsx";
import { Command, Hint } from "../ui/notices.tsx";

/** Shows the line that pairs a machine for as long as its code works, and then what became of it. */
export function MachinePairing({ pairing, machine }: { pairing: RouteReply<"addHost">; machine: Host }): ReactNode {
  const { name, online, lastHeardAt } = machine;
  const hasRunOut = useHasWaited(pairing.expiresIn * 1000);
  const isReplaced = (machine.tokenExpiresAt ?? "") > (pairing.host.tokenExpiresAt ?? "");
  const isExpired = hasRunOut || isReplaced;
  const flaw = flawOf(pairing.url);
  const state = lastHeardAt
    ? `${name} is ${online ? "connected" : "paired"}.`
    : isExpired
      ? `The code for ${name} has ${isReplaced ? "been replaced by a newer one" : "expired"}.`
      : `Waiting for ${name} to connect…`;

  return (
    <section aria-label={`Pairing ${name}`} className="flex flex-col gap-3 rounded-xl border p-4 text-sm wrap-anywhere">
      {!lastHeardAt && !isExpired && (
        <>
          <p>
            Install Rejoin on {name}, and run this line there.{" "}
            <strong className="font-semibold">
              This server will then be able to run programs on {name}, as the user who runs the line.
            </strong>
          </p>
          <Copyable name="Line to run" text={pairingLine(pairing)}>
            Its code works once, and for an hour.
          </Copyable>
          {flaw === "loopback" && (
            <p className="text-warn">
              Another machine cannot reach this address. Start the server with <Command>--public-url</Command> and an
              address that it can reach, and then make a new code.
            </p>
          )}
          {flaw === "unencrypted" && (
            <p className="text-warn">
              This address is plain HTTP, so anyone on the network between could read what passes, and run programs on{" "}
              {name}. Use HTTPS, or a private tunnel.
            </p>
          )}
        </>
      )}
      <p role="status" className="font-medium">
        {state}
      </p>
      {(lastHeardAt || !isExpired) && (
        <Hint>
          To keep it running without a terminal, stop it once it has connected, and run{" "}
          <Command>rejoin service install --host-only</Command> there.
        </Hint>
      )}
    </section>
  );
}
