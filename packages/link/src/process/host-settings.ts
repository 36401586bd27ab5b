import { withoutOwnVariables } from "./child-environment.ts";
import { type HostLaunch, markOfVariables } from "./host-launch.ts";

type Limits = Pick<HostLaunch, "maxAgents" | "maxPanes">;

/** Eight coding agents take a few GB. */
const DEFAULT_LIMITS: Limits = { maxAgents: 8, maxPanes: 32 };

/** All that a host takes from the variables of whoever starts it. */
export function hostSettingsFrom(env: NodeJS.ProcessEnv): Limits & Pick<HostLaunch, "variables"> {
  const read = (name: string, usual: number): number => {
    const text = env[name]?.trim();
    if (text && !/^[1-9]\d{0,3}$/.test(text)) throw new Error(`${name} must be a whole number from 1 to 9999.`);
    return text ? Number(text) : usual;
  };
  const limits = {
    maxAgents: read("REJOIN_MAX_AGENTS", DEFAULT_LIMITS.maxAgents),
    maxPanes: read("REJOIN_MAX_PANES", DEFAULT_LIMITS.maxPanes),
  };
  return { ...limits, variables: markOfVariables({ ...withoutOwnVariables(env), limits: JSON.stringify(limits) }) };
}
