import { MAX_PICTURE_SIDE, type PictureRequest, picturePath } from "@rejoin/protocol";
import { ImageOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { fetchWhileSignedIn } from "../offline/sign-in-state.ts";
import { useBody } from "../offline/use-body.ts";

/** Finer than this, the eye gains little and the bytes more than double. */
const MAX_DENSITY = 2;

interface ImageProps {
  alt: string;
  className: string;
}

interface PictureProps extends ImageProps {
  /** Its size is in CSS pixels. */
  wanted: PictureRequest & { width: number; height: number };
  /** Changes whenever the image does. */
  version: string;
}

/** One of the server's images, at the size at which it is shown. */
export function Picture({ wanted, version, ...image }: PictureProps): ReactNode {
  const scaled = (side: number): number =>
    Math.min(MAX_PICTURE_SIDE, Math.ceil(side * Math.min(devicePixelRatio, MAX_DENSITY)));
  const path = picturePath({ ...wanted, width: scaled(wanted.width), height: scaled(wanted.height) });
  const { bytes, error } = useBody([wanted.conversationId, `${version} ${path}`], async (signal) => {
    const response = await fetchWhileSignedIn(path, { signal, priority: "low" });
    // A proxy's own page must not be kept for it.
    if (response.headers.get("Content-Type") !== "image/webp") throw new Error("The reply is not the picture.");
    return response.arrayBuffer();
  });
  return error ? <Missing alt={image.alt} /> : bytes && <HeldImage content={bytes} {...image} />;
}

/** The browser lets go of its pixels once it is out of sight. */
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

function Missing({ alt }: Pick<ImageProps, "alt">): ReactNode {
  return <ImageOff role="img" aria-label={`${alt} could not be loaded`} className="m-auto size-5 text-muted" />;
}
