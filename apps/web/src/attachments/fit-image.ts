import { isImageType, MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from "@rejoin/protocol";

/** Models scale down to less than this anyway, and some providers take no more once a session has many images. */
const FITTED_SIDE = 2000;
const JPEG_QUALITY = 0.85;

/** An image that providers take: itself, or a smaller JPEG of it. Null if this browser cannot read it. */
export async function fitImage(file: File): Promise<File | null> {
  // This also turns a photo the way that its camera was held.
  const image = await createImageBitmap(file).catch(() => null);
  if (!image) return null;
  try {
    const side = Math.max(image.width, image.height);
    // A screenshot or a drawing may be wanted exactly, so it is changed only if it has to be.
    const maxSide = file.type === "image/jpeg" ? FITTED_SIDE : MAX_IMAGE_SIDE;
    if (isImageType(file.type) && file.size <= MAX_IMAGE_BYTES && side <= maxSide) return file;
    for (let scale = Math.min(1, FITTED_SIDE / side); ; scale *= 0.75) {
      const jpeg = await toJpeg(image, scale);
      const name = `${file.name.replace(/\.\w+$/, "")}.jpg`;
      if (jpeg.size <= MAX_IMAGE_BYTES) return new File([jpeg], name, { type: jpeg.type });
    }
  } finally {
    image.close();
  }
}

function toJpeg(image: ImageBitmap, scale: number): Promise<Blob> {
  const [width, height] = [Math.round(image.width * scale) || 1, Math.round(image.height * scale) || 1];
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  // What is transparent would otherwise be black.
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}
