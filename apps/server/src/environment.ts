import { LOG_LEVELS } from "@rejoin/link/node";
import { IN_PLAIN_WORDS, ModelEndpoint } from "@rejoin/protocol";

const MIN_TOKEN_LENGTH = 32;
const MODEL_VARIABLES = { url: "REJOIN_MODEL_URL", model: "REJOIN_MODEL", key: "REJOIN_MODEL_KEY" } as const;

export interface ServerEnvironment {
  databaseUrl: string | null;
  ownerToken: string | null;
  model: ModelEndpoint | null;
  pushOrigins: string[];
  logLevel?: string;
}

/** A blank variable counts as unset. No error repeats a value, since most are secrets. */
export function readEnvironment(env: NodeJS.ProcessEnv): ServerEnvironment {
  const read = (name: string): string | null => env[name]?.trim() || null;

  const databaseUrl = readDatabaseUrl(env);
  const ownerToken = read("REJOIN_TOKEN");
  if (ownerToken && ownerToken.length < MIN_TOKEN_LENGTH) {
    throw new Error(`REJOIN_TOKEN must be ${MIN_TOKEN_LENGTH} characters or more.`);
  }
  const logLevel = read("REJOIN_LOG_LEVEL") ?? undefined;
  if (logLevel && !LOG_LEVELS.includes(logLevel))
    throw new Error(`REJOIN_LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);

  const pushOrigins = (read("REJOIN_PUSH_ORIGINS")?.split(/[\s,]+/) ?? []).filter(Boolean).map((origin) => {
    if (/^https?:/.test(origin) && URL.canParse(origin)) return new URL(origin).origin;
    throw new Error("REJOIN_PUSH_ORIGINS must list origins, such as https://push.example.com.");
  });
  return { databaseUrl, ownerToken, logLevel, pushOrigins, model: modelOf(Object.values(MODEL_VARIABLES).map(read)) };
}

function modelOf([url, model, key]: (string | null)[]): ModelEndpoint | null {
  if (!url && !model) return null;
  const endpoint = ModelEndpoint.safeParse(
    { url: url ?? "", model: model ?? "", key: key ?? undefined },
    IN_PLAIN_WORDS,
  );
  if (endpoint.success) return endpoint.data;
  const [issue] = endpoint.error.issues;
  throw new Error(`${MODEL_VARIABLES[issue?.path[0] as keyof typeof MODEL_VARIABLES]} ${issue?.message}.`);
}

export function readDatabaseUrl(env: NodeJS.ProcessEnv): string | null {
  const url = env.REJOIN_DATABASE_URL?.trim() || null;
  if (!url || /^postgres(ql)?:\/\//.test(url)) return url;
  throw new Error("REJOIN_DATABASE_URL must begin with postgres:// or postgresql://.");
}
