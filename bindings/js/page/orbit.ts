/** A camera that circles a point, with z up, and the gestures that move it. */

type Vector = [number, number, number];

/** 1 / tan(half the field of view) */
export const FOCAL_LENGTH = 2.4;
const RADIANS_PER_PIXEL = 0.006;

export class Orbit {
  target: Vector = [0, 0, 0];
  distance = 0;
  #yaw = 0;
  #pitch = 0;

  constructor(canvas: HTMLCanvasElement, moved: () => void) {
    const pointers = new Map<number, PointerEvent>();
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
    });
    canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      pointers.set(event.pointerId, event);
      const [dx, dy] = [event.x - before.x, event.y - before.y];
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      const span = Math.min(canvas.clientWidth, canvas.clientHeight);
      if (other) {
        const gap = ({ x, y }: PointerEvent) => Math.hypot(x - other.x, y - other.y) || 1;
        this.#zoom(gap(before) / gap(event));
        this.#pan(dx / 2 / span, dy / 2 / span);
      } else if (event.shiftKey || event.buttons > 1) {
        this.#pan(dx / span, dy / span);
      } else {
        this.#turn(dx, dy);
      }
      moved();
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.0015)));
      moved();
    });
    const keys: Record<string, () => void> = {
      ArrowLeft: () => this.#turn(-20, 0),
      ArrowRight: () => this.#turn(20, 0),
      ArrowUp: () => this.#turn(0, -20),
      ArrowDown: () => this.#turn(0, 20),
      "+": () => this.#zoom(0.8),
      "=": () => this.#zoom(0.8),
      "-": () => this.#zoom(1.25),
    };
    canvas.addEventListener("keydown", ({ key }) => {
      keys[key]?.();
      moved();
    });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  reset(): void {
    [this.target, this.distance, this.#yaw, this.#pitch] = [[0, 0, 0], 2.3, 0.5, 0.6];
  }

  /** The directions right, up and toward the viewer. */
  axes(): [Vector, Vector, Vector] {
    const [sinYaw, cosYaw, sinPitch, cosPitch] = [Math.sin(this.#yaw), Math.cos(this.#yaw), Math.sin(this.#pitch), Math.cos(this.#pitch)];
    return [
      [cosYaw, sinYaw, 0],
      [-sinYaw * sinPitch, cosYaw * sinPitch, cosPitch],
      [sinYaw * cosPitch, -cosYaw * cosPitch, sinPitch],
    ];
  }

  #turn(dx: number, dy: number): void {
    this.#yaw -= dx * RADIANS_PER_PIXEL;
    this.#pitch = Math.min(Math.max(this.#pitch + dy * RADIANS_PER_PIXEL, -Math.PI / 2), Math.PI / 2);
  }

  #zoom(factor: number): void {
    this.distance = Math.min(Math.max(this.distance * factor, 1e-4), 20);
  }

  /** By shares of the canvas's shorter side. */
  #pan(dx: number, dy: number): void {
    const [[right, up], reach] = [this.axes(), (2 * this.distance) / FOCAL_LENGTH];
    this.target = this.target.map((at, axis) => at + reach * (dy * up[axis] - dx * right[axis])) as Vector;
  }
}
