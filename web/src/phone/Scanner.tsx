// Reads a QR code with the camera. The pictures stay on the device.

import decodeQR from "qr/decode.js";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";

const LOOK_EVERY_MS = 200;
const CAMERA = { video: { facingMode: "environment", width: { ideal: 1280 } } };

export default function Scanner(props: { onScanned: (text: string) => void; onClose: () => void }): ReactNode {
  const video = useRef<HTMLVideoElement>(null);
  const [failed, setFailed] = useState(false);
  const onScanned = useEffectEvent(props.onScanned);
  useEffect(() => {
    const camera = (async () => navigator.mediaDevices.getUserMedia(CAMERA))();
    camera.then(
      (stream) => video.current && Object.assign(video.current, { srcObject: stream }),
      () => setFailed(true),
    );
    const canvas = document.createElement("canvas");
    const timer = setInterval(() => {
      const text = video.current && readCode(video.current, canvas);
      if (text) onScanned(text);
    }, LOOK_EVERY_MS);
    return () => {
      clearInterval(timer);
      camera.then(stop, () => {});
    };
  }, []);
  return (
    <>
      {failed ? (
        <Failure error="The camera cannot be used. Allow it for this site, or paste the link." />
      ) : (
        <video ref={video} className="scanner" aria-label="The camera's picture" autoPlay muted playsInline />
      )}
      <Button onClick={props.onClose}>Stop scanning</Button>
    </>
  );
}

function stop(stream: MediaStream): void {
  for (const track of stream.getTracks()) track.stop();
}

function readCode(video: HTMLVideoElement, canvas: HTMLCanvasElement): string | undefined {
  const { videoWidth: width, videoHeight: height } = video;
  const context = Object.assign(canvas, { width, height }).getContext("2d", { willReadFrequently: true });
  if (!context || width === 0) return undefined;
  context.drawImage(video, 0, 0);
  try {
    return decodeQR(context.getImageData(0, 0, width, height));
  } catch {
    // Most pictures hold no code.
    return undefined;
  }
}
