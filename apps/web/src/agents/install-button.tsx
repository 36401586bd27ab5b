import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";

export function InstallButton({ agentId, hostId }: { agentId: string; hostId: string | undefined }): ReactNode {
  const install = useAction("installAdapter", ["listCodingAgents"]);
  return (
    <>
      <ErrorText error={install.error} />
      <Button tone="primary" disabled={install.isPending} onClick={() => install.mutate({ agentId, hostId })}>
        Install the adapter
      </Button>
    </>
  );
}
