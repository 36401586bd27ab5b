import { useAction, useOnReconnect, useRejoin } from "@rejoin/react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { dropPush } from "../push/browser-push.ts";
import { currentEndpoint, pushObstacle, subscribe } from "../push/subscribing.ts";
import { Button } from "../ui/button.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { Section } from "./section.tsx";

export function NotificationsSection(): ReactNode {
  const obstacle = pushObstacle();
  return <Section title="Notifications">{obstacle ? <Hint>{obstacle}</Hint> : <PushSwitch />}</Section>;
}

function PushSwitch(): ReactNode {
  const { api } = useRejoin();
  // Either side can drop a subscription without the other knowing, so it is on only where they agree.
  const { data, error, refetch } = useQuery({
    queryKey: ["push"],
    networkMode: "always",
    async queryFn() {
      const [{ publicKey, endpoint }, ours] = await Promise.all([api.call("getPush", {}), currentEndpoint()]);
      return { publicKey, isOn: ours !== null && ours === endpoint };
    },
  });
  useOnReconnect(() => void refetch());
  const test = useAction("testPush");
  const toggle = useAction(async ({ publicKey, isOn }: NonNullable<typeof data>) => {
    test.reset();
    try {
      if (isOn) await api.call("unsubscribeFromPush", {}).then(dropPush);
      else await api.call("subscribeToPush", await subscribe(publicKey));
    } finally {
      await refetch();
    }
  });
  return (
    <>
      <Items>
        {data && (
          <Item
            name={`${data.isOn ? "On" : "Off"} for this device`}
            detail="When a turn ends or a permission waits, unless you have already seen it."
          >
            <Button disabled={toggle.isPending} onClick={() => toggle.mutate(data)}>
              {data.isOn ? "Turn off" : "Turn on"}
            </Button>
          </Item>
        )}
      </Items>
      {data?.isOn && (
        <Button
          className="self-start"
          disabled={test.isPending}
          onClick={() => test.mutate({}, { onError: () => refetch() })}
        >
          Send a test
        </Button>
      )}
      <ErrorText error={toggle.error ?? test.error ?? error} />
    </>
  );
}
