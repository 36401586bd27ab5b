import { recordChat } from "@rejoin/ai-sdk";
import { after } from "next/server";
import { answer } from "@/lib/answer";
import { rejoin } from "@/lib/rejoin";
import { currentUser } from "@/lib/sign-in";

/** In seconds. A serverless host ends the work after this long, so it must cover the longest answer. */
export const maxDuration = 300;

export async function POST(request: Request): Promise<Response> {
  const endUser = await currentUser();
  if (!endUser) return new Response("Sign in first.", { status: 403 });
  const body = await request.json();
  return recordChat(rejoin, body, (signal) => answer(body.messages, signal), { endUser, waitUntil: after });
}
