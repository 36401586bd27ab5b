import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";

export function InstallButton({ agentId }: { agentId: string }): ReactNode {
  const install = useAction("installAdapter", ["listCodingAgents"]);
  return (
    <>
      <ErrorText error={install.error} />
      <Button tone="primary" disabled={install.isPending} onClick={() => install.mutate({ agentId })}>
        Install the adapter
      </Button>
    </>
  );
}
