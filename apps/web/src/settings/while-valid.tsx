import type { SecretState } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";

type Fate = Exclude<SecretState, "valid">;

interface WhileValidProps {
  /** A link or a token that has just been made. Give its id as the key too. */
  secret: { secretId: string; expiresIn?: number };
  fates: Partial<Record<Fate, string>>;
  children: ReactNode;
}

/** Shows a link or a token for as long as it works, and then what became of it. */
export function WhileValid({ secret: { secretId, expiresIn }, fates, children }: WhileValidProps): ReactNode {
  // The first fate is kept, since the server forgets a link that has expired, or whose device has been revoked.
  const [fate, setFate] = useState<Fate | null>(null);
  const state = useRead("getSecretState", fate ? null : { secretId }).data?.state;
  if (!fate && state && state !== "valid") setFate(state);
  useEffect(() => {
    if (!expiresIn) return undefined;
    const timer = setTimeout(() => setFate((first) => first ?? "expired"), expiresIn * 1000);
    return () => clearTimeout(timer);
  }, [expiresIn]);

  if (!fate) return children;
  return (
    <p role="status" className="rounded-xl border bg-panel px-4 py-3 text-sm wrap-anywhere">
      {fates[fate]}
    </p>
  );
}
