import type { PanelScope } from "@rejoin/client";
import type { Reader } from "../world/reader.ts";
import type { World } from "../world/world.ts";
import type { Call } from "./call.ts";

/** Calls `loadMore`, and checks what it gives. `joined` is a call for the same feed that is still under way. */
export async function watchLoadMore(
  { scheduler, ledger }: World,
  { wiretap, device, conversationId }: Reader,
  scope: PanelScope,
  feed: string,
  joined: Promise<number> | undefined,
): Promise<number> {
  const violate = (what: string): void =>
    scheduler.violate("load-more-delivers", `${device}'s loadMore(${feed}) ${what}`);
  if (joined) {
    const [own, shared] = await Promise.all([scope.loadMore(feed), joined]);
    if (own !== shared) violate(`gives one caller ${shared} and another ${own}`);
    return own;
  }

  const history = ledger.history(conversationId);
  const disturbances = (): string =>
    [
      ledger.era,
      scheduler.skippedMs,
      history.at("messages", history.head).filter(({ deleted }) => deleted).length,
    ].join();
  const before = { ...scope.statusOf(feed), disturbances: disturbances() };
  const known = new Set(scope.rowsOf(feed).map(({ id }) => id));
  let rebinds = 0;
  const made = new Set<Call>();
  let hasCauseToFail = false;
  const stops = [
    wiretap.requests.add((call) => {
      made.add(call);
      if (call.kind === "binding") rebinds++;
    }),
    // An earlier request is another feed's, which may have used up the scope's one rebind.
    wiretap.refusals.add(({ call }) => {
      hasCauseToFail ||= rebinds > 0 || !made.has(call);
    }),
    wiretap.expiredFrames.add(() => {
      hasCauseToFail ||= rebinds > 0;
    }),
  ];
  const count = await scope.loadMore(feed);
  for (const stop of stops) stop();

  const after = scope.statusOf(feed);
  const added = scope.rowsOf(feed).filter(({ id }) => !known.has(id)).length;
  if (count !== added) violate(`gives ${count} for ${added} new rows`);
  // Only a call that began at rest, and met nothing but one expiry, is sure to get its page.
  if (before.loading || before.error || !before.hasMore || before.disturbances !== disturbances()) return count;
  if (after.error?.reason === "expired" && !hasCauseToFail)
    violate(rebinds === 0 ? "reports an expiry without rebinding" : "takes what it has just renewed for expired");
  const wasOvertaken = rebinds > 1 || (rebinds === 1 && after.loading);
  if (count === 0 && !wasOvertaken && after.hasMore && !after.error) violate("loads nothing");
  return count;
}
