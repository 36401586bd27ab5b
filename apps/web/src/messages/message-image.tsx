import { type Message, picturePath } from "@rejoin/protocol";
import { useConnectionStatus } from "@rejoin/react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Missing, usePicture } from "../attachments/picture.tsx";
import { BodyStatus } from "../offline/body-status.tsx";
import { versionOf } from "../offline/copy-store.ts";

const BOX = { width: 768, height: 256 };

/** Its height is fixed, so that the rows below do not move once it has come. */
export function MessageImage({ message, conversationId }: { message: Message; conversationId: string }): ReactNode {
  const whole = { conversationId, of: "message", id: message.id } as const;
  const picture = usePicture({ ...whole, ...BOX }, versionOf(message));
  const isOffline = useConnectionStatus() === "offline";
  const alt = message.text || "An image in the conversation";
  const link = { href: picturePath(whole), target: "_blank", rel: "noreferrer" };
  if (!picture.bytes) {
    return (
      <div className="my-2 flex h-64 max-w-sm flex-col items-center justify-center gap-2 rounded-xl border bg-panel p-4 text-center *:justify-center">
        <BodyStatus {...picture} />
        {picture.error && !isOffline && (
          <a {...link} className="text-muted text-sm underline">
            Open it at full size
          </a>
        )}
      </div>
    );
  }
  return (
    <a
      {...(!isOffline && { ...link, "aria-label": `${alt}, at full size` })}
      className="my-2 flex h-64 w-fit min-w-24 max-w-full"
    >
      <Pixels bytes={picture.bytes} alt={alt} />
    </a>
  );
}

/** A browser keeps an `img`'s pixels long after it has gone, by the hundred megabytes. A canvas's can be given back. */
function Pixels({ bytes, alt }: { bytes: ArrayBuffer; alt: string }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    let isShown = true;
    const draw = (bitmap: ImageBitmap): void => {
      if (isShown) {
        Object.assign(element, { width: bitmap.width, height: bitmap.height });
        // This option keeps the canvas off the GPU, where a phone would lose it while the page is put away.
        element.getContext("2d", { willReadFrequently: true })?.drawImage(bitmap, 0, 0);
      }
      bitmap.close();
    };
    createImageBitmap(new Blob([bytes])).then(draw, () => setFailed(true));
    return () => {
      isShown = false;
      Object.assign(element, { width: 0, height: 0 });
    };
  }, [bytes]);
  if (hasFailed) return <Missing alt={alt} />;
  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label={alt}
      width={0}
      height={0}
      className="h-64 min-w-0 object-scale-down object-left"
    />
  );
}
