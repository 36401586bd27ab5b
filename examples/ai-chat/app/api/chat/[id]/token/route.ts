import { RejoinError } from "@rejoin/ai-sdk";
import { rejoin } from "@/lib/rejoin";
import { currentUser } from "@/lib/sign-in";

export async function POST(_: Request, { params }: RouteContext<"/api/chat/[id]/token">): Promise<Response> {
  const endUser = await currentUser();
  if (!endUser) return new Response("Sign in first.", { status: 403 });
  try {
    return Response.json(await rejoin.createToken((await params).id, { endUser }));
  } catch (error) {
    if (!(error instanceof RejoinError) || error.retryable) throw error;
    return new Response(error.message, { status: 403 });
  }
}
