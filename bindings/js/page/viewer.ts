/** Draws a scene with WebGL 2. */
import { FOCAL_LENGTH, Orbit } from "./orbit.js";
import type { Scene, Vertices } from "./scene.js";
import { POINT_FRAGMENT, POINT_VERTEX, SHADE_FRAGMENT, SHADE_VERTEX } from "./shaders.js";

/** In the order of the shader's numbers. */
const COLOURINGS = ["rgb", "height", "intensity", "class"] as const;
export type Colouring = (typeof COLOURINGS)[number];

function link(gl: WebGL2RenderingContext, vertex: string, fragment: string): WebGLProgram {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]] as const) {
    const shader = gl.createShader(type)!;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`WebGL refused a shader: ${gl.getProgramInfoLog(program)}`);
  return program;
}

export class Viewer {
  colouring: Colouring = "height";
  pointScale = 1;

  readonly #canvas: HTMLCanvasElement;
  readonly #gl: WebGL2RenderingContext;
  readonly #orbit: Orbit;
  readonly #points: WebGLProgram;
  readonly #shade: WebGLProgram;
  readonly #offscreen: WebGLFramebuffer;
  #textures: WebGLTexture[] = [];
  #chunks: { vertices: WebGLVertexArrayObject; buffers: WebGLBuffer[]; count: number }[] = [];
  #scene: Scene | undefined;
  #frame: Promise<void> | undefined;

  constructor(canvas: HTMLCanvasElement) {
    const gl = canvas.getContext("webgl2", { antialias: false, depth: false });
    if (!gl) throw new Error("this browser has no WebGL 2 to draw it with");
    this.#canvas = canvas;
    this.#gl = gl;
    this.#points = link(gl, POINT_VERTEX, POINT_FRAGMENT);
    this.#shade = link(gl, SHADE_VERTEX, SHADE_FRAGMENT);
    this.#offscreen = gl.createFramebuffer();
    this.#orbit = new Orbit(canvas, () => void this.redraw());
    new ResizeObserver(() => void this.redraw()).observe(canvas);
  }

  /** Drops what is shown, for a new scene. */
  start(scene: Scene): void {
    for (const { vertices, buffers } of this.#chunks.splice(0)) {
      this.#gl.deleteVertexArray(vertices);
      for (const buffer of buffers) this.#gl.deleteBuffer(buffer);
    }
    this.#scene = scene;
    this.colouring = "height";
    this.#orbit.reset();
  }

  add({ floats, words }: Vertices): void {
    const [gl, vertices] = [this.#gl, this.#gl.createVertexArray()];
    gl.bindVertexArray(vertices);
    const buffers = [floats, words].map((values, location) => {
      const buffer = gl.createBuffer();
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
      gl.vertexAttribPointer(location, 4, values === floats ? gl.FLOAT : gl.UNSIGNED_SHORT, false, 0, 0);
      gl.enableVertexAttribArray(location);
      return buffer;
    });
    this.#chunks.push({ vertices, buffers, count: floats.length / 4 });
  }

  resetView(): void {
    this.#orbit.reset();
    void this.redraw();
  }

  /** Draws once in the next frame, however often it is asked to. */
  redraw(): Promise<void> {
    return (this.#frame ??= new Promise(requestAnimationFrame).then(() => {
      this.#frame = undefined;
      if (!this.#scene || !this.#canvas.clientHeight) return;
      this.#fitCanvas();
      this.#drawPoints(this.#scene);
      this.#drawShading();
    }));
  }

  #fitCanvas(): void {
    const [gl, canvas] = [this.#gl, this.#canvas];
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (this.#textures.length && canvas.width === width && canvas.height === height) return;
    Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#offscreen);
    for (const texture of this.#textures) gl.deleteTexture(texture);
    this.#textures = [[gl.RGBA8, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT]].map(([format, attachment], unit) => {
      const texture = gl.createTexture();
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texStorage2D(gl.TEXTURE_2D, 1, format, width, height);
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, texture, 0);
      return texture;
    });
  }

  #use(program: WebGLProgram, target: WebGLFramebuffer | null): (name: string) => WebGLUniformLocation | null {
    this.#gl.bindFramebuffer(this.#gl.FRAMEBUFFER, target);
    this.#gl.useProgram(program);
    return (name) => this.#gl.getUniformLocation(program, name);
  }

  #drawPoints(scene: Scene): void {
    const [gl, { width, height }] = [this.#gl, this.#canvas];
    const [uniform, span] = [this.#use(this.#points, this.#offscreen), FOCAL_LENGTH * Math.min(width, height)];
    gl.enable(gl.DEPTH_TEST);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(uniform("axes"), false, this.#orbit.axes().flat());
    gl.uniform3fv(uniform("target"), this.#orbit.target);
    gl.uniform1f(uniform("orbit"), this.#orbit.distance);
    gl.uniform2f(uniform("lens"), span / width, span / height);
    gl.uniform1f(uniform("pointSize"), this.pointScale * scene.spacing * span * 0.85);
    gl.uniform1f(uniform("smallest"), Math.max(this.pointScale * devicePixelRatio, 1));
    gl.uniform2fv(uniform("range"), scene.range(this.colouring));
    gl.uniform1f(uniform("white"), scene.white);
    gl.uniform1i(uniform("colouring"), COLOURINGS.indexOf(this.colouring));
    for (const { vertices, count } of this.#chunks) {
      gl.bindVertexArray(vertices);
      gl.drawArrays(gl.POINTS, 0, count);
    }
  }

  #drawShading(): void {
    const [gl, uniform] = [this.#gl, this.#use(this.#shade, null)];
    gl.disable(gl.DEPTH_TEST);
    gl.bindVertexArray(null);
    gl.uniform1i(uniform("colours"), 0);
    gl.uniform1i(uniform("depths"), 1);
    gl.uniform1i(uniform("reach"), Math.max(Math.round(devicePixelRatio), 1));
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}
