import { useConnectionStatus } from "@rejoin/react";
import type { ReactNode } from "react";
import { StatusDot } from "../chat/status.tsx";
import { OnDemand, useOnDemand } from "../lib/on-demand.ts";
import { Header } from "../shell/header.tsx";
import { extras } from "../shell/load-extras.ts";
import { Deferred } from "../ui/deferred.tsx";
import { startScreen } from "./load-start-screen.ts";

const goneHistory = new OnDemand(() => import("../transcripts/gone-history.tsx"));

export function StartScreen(): ReactNode {
  const code = useOnDemand(startScreen);
  return code.status === "loaded" ? (
    <code.value.StartScreen />
  ) : (
    <DeferredScreen title="Home" code={startScreen} render={() => null} />
  );
}

export function SettingsScreen(): ReactNode {
  return <DeferredScreen title="Settings" code={extras} render={({ Sections }) => <Sections />} />;
}

export function GoneScreen(): ReactNode {
  return <DeferredScreen title="Gone from disk" code={goneHistory} render={({ GoneHistory }) => <GoneHistory />} />;
}

export function TrashScreen(): ReactNode {
  return <DeferredScreen title="Trash" code={extras} render={({ TrashList }) => <TrashList />} />;
}

interface DeferredScreenProps<Module> {
  title: string;
  code: OnDemand<Module>;
  render(module: Module): ReactNode;
}

function DeferredScreen<Module>({ title, code, render }: DeferredScreenProps<Module>): ReactNode {
  const offline = useConnectionStatus() === "offline";
  return (
    <>
      <Header title={title}>{offline && <StatusDot phase="offline" />}</Header>
      <div className="flex-1 overflow-y-auto pb-(--safe-bottom)">
        <Deferred name={title} code={code}>
          {render}
        </Deferred>
      </div>
    </>
  );
}
