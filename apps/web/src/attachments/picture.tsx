import type { Patience } from "@rejoin/client";
import { MAX_PICTURE_SIDE, type PictureRequest, picturePath, RejoinError, WireError } from "@rejoin/protocol";
import { ImageOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { fetchWhileSignedIn } from "../offline/sign-in-state.ts";
import { type Body, useBody } from "../offline/use-body.ts";

/** Finer than this, the eye gains little and the bytes more than double. */
const MAX_DENSITY = 2;

interface ImageProps {
  alt: string;
  className: string;
}

/** Its size is in CSS pixels. */
type Wanted = PictureRequest & { width: number; height: number };

/** One of the server's images, at the size at which it is shown. `source` changes whenever the image does. */
export function usePicture(wanted: Wanted, source: string): Body {
  const scaled = (side: number): number =>
    Math.min(MAX_PICTURE_SIDE, Math.ceil(side * Math.min(devicePixelRatio, MAX_DENSITY)));
  const path = picturePath({ ...wanted, width: scaled(wanted.width), height: scaled(wanted.height) });
  return useBody([wanted.conversationId, source, path], (patience) =>
    fetchPicture(path, patience).catch((cause) => {
      throw new Error(cause instanceof RejoinError ? cause.message : "The picture could not be loaded.");
    }),
  );
}

async function fetchPicture(path: string, { signal, onProgress }: Patience): Promise<ArrayBuffer> {
  const response = await fetchWhileSignedIn(path, { signal, priority: "low" });
  // Anything else is a refusal, or a proxy's own page.
  if (response.headers.get("Content-Type") !== "image/webp")
    throw RejoinError.fromWire(WireError.parse((await response.json()).error));
  const watched = new TransformStream({
    transform(chunk, next) {
      onProgress();
      next.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(watched)).arrayBuffer();
}

/** A thumbnail has no room for an error's words, so a failure is shown as an icon. */
export function Thumbnail({ wanted, ...image }: ImageProps & { wanted: Wanted }): ReactNode {
  const { bytes, error } = usePicture(wanted, wanted.id);
  return error ? <Missing alt={image.alt} /> : bytes && <HeldImage content={bytes} {...image} />;
}

export function HeldImage({ content, alt, className }: ImageProps & { content: Blob | ArrayBuffer }): ReactNode {
  const [source, setSource] = useState<string | null>();
  useEffect(() => {
    const url = URL.createObjectURL(content instanceof Blob ? content : new Blob([content], { type: "image/webp" }));
    setSource(url);
    return () => URL.revokeObjectURL(url);
  }, [content]);
  if (source === null) return <Missing alt={alt} />;
  // biome-ignore lint/performance/noImgElement: a static export has no image optimiser.
  return source && <img src={source} alt={alt} onError={() => setSource(null)} className={className} />;
}

export function Missing({ alt }: Pick<ImageProps, "alt">): ReactNode {
  return <ImageOff role="img" aria-label={`${alt} could not be loaded`} className="m-auto size-5 text-muted" />;
}
