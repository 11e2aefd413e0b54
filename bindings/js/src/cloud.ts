/** The .sec point cloud format. */
import { type Bytes, Handle, Scope, call, callForBytes, check, consume, inspect, scoped, typeName } from "./call.js";
import { refuse } from "./error.js";
import { type ValueOf, array, bool, copyBytes, f64, struct, text, u32, u64, unsigned } from "./layout.js";
import { readOptionalText, readText, readTexts } from "./layout.js";

/** In the order of `tercet_type_t`. */
const ARRAYS = [
  Uint8Array,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  BigUint64Array,
  BigInt64Array,
  Float32Array,
  Float64Array,
] as const;

/** One number for each point. */
export type Values = (typeof ARRAYS)[number]["prototype"];
export type Triple = [x: number, y: number, z: number];
export type Axis = Int32Array | Float32Array | Float64Array;

/** Points, array by array. */
export interface Points<A extends Axis = Float64Array> {
  length: number;
  x: A;
  y: A;
  z: A;
  columns: Record<string, Values>;
  /** A coordinate `n` in an Int32Array stands for `n * scale + offset`. */
  scale: Triple;
  offset: Triple;
  /** The coordinate reference system, as WKT or an "EPSG:" code. */
  crs: string | undefined;
}

/** What to read. Regions are in real coordinates, and their boundary is inside. */
export interface Query {
  /** xmin, ymin, xmax, ymax; or xmin, ymin, zmin, xmax, ymax, zmax. */
  box?: readonly number[];
  /** x, y, z, radius. */
  sphere?: readonly number[];
  /** A camera, a matrix or six planes, as `tercet cloud query --frustum` takes them. */
  frustum?: readonly number[];
  time?: readonly [first: number, last: number];
  /** The columns to read besides x, y and z; all by default. A bit field brings its whole byte. */
  columns?: readonly string[];
}

/** How a cloud is stored. The default loses nothing. */
export interface WriteOptions {
  /** Uses simpler models: a larger file that is quicker to write and read. */
  fast?: boolean;
  /** Gives up the order of the points for a smaller file. */
  anyOrder?: boolean;
  /** Groups points into chunks along a Morton curve, not a Hilbert curve. */
  morton?: boolean;
  /** Makes time the curve's fourth dimension. */
  withTime?: boolean;
  /** Keeps each coordinate only to within half of this step. */
  precision?: number;
  /** The most points in a chunk, which is the unit that a query reads. */
  chunkPoints?: number;
  /** The most points that writer and reader hold at a time. */
  windowPoints?: number;
}

/** Where and when points lie. Each `min` is above its `max` if there are none. */
export interface Extent {
  min: Triple;
  max: Triple;
  minTime: number;
  maxTime: number;
}

const triple = array(f64, 3);
const arrayLayout = struct({ name: text, type: u32, data: u32 });
const cloudLayout = struct({ count: u32, arrays: u32, arrayCount: u32, scale: triple, offset: triple, crs: text });
const extentLayout = struct({ min: triple, max: triple, minTime: f64, maxTime: f64 });
const chunkLayout = struct({ length: u32, extent: extentLayout });
const infoLayout = struct({ points: u64, extent: extentLayout, chunks: u32, chunkCount: u32, columns: u32, columnCount: u32, crs: text });
const queryLayout = struct({ shape: u32, region: u32, regionLength: u32, time: u32, columns: u32, columnCount: u32, stored: bool });
const optionsLayout = struct({ fast: bool, anyOrder: bool, morton: bool, withTime: bool, precision: f64, chunkPoints: u32, windowPoints: u32 });

const SHAPES = ["box", "sphere", "frustum"] as const;

function putQuery(scope: Scope, query: Query, stored = false): number {
  const { box, sphere, frustum, time, columns, ...unknown } = query;
  // Ignoring a misspelt condition would return every point.
  for (const key of Object.keys(unknown)) refuse(`a query has no condition called ${key}`);
  const native: Partial<ValueOf<typeof queryLayout>> = { stored };
  for (const [index, numbers] of [box, sphere, frustum].entries()) {
    if (!numbers) continue;
    if (native.shape) refuse(`a query has one region: ${SHAPES.join(", ")}`);
    native.shape = index + 1;
    [native.region, native.regionLength] = scope.list(f64, numbers);
  }
  if (time) [native.time] = time.length === 2 ? scope.list(f64, time) : refuse("time is [first, last]");
  if (columns) [native.columns, native.columnCount] = scope.list(text, scope.texts(columns, "a column's name"));
  return scope.put(queryLayout, native);
}

function putOptions(scope: Scope, options: WriteOptions): number {
  for (const name of ["chunkPoints", "windowPoints"] as const) unsigned(options[name] ?? 0, 32, name);
  return scope.put(optionsLayout, options);
}

function takePoints<A extends Axis>(handle: number): Points<A> {
  return consume(handle, "tercet_cloud_points_free", () => {
    const { count, arrays, arrayCount, scale, offset, crs } = inspect("tercet_cloud_points_view", cloudLayout, handle);
    const named = array(arrayLayout, arrayCount).read(arrays).map(({ name, type, data }) => {
      const Values = ARRAYS[type];
      return [readText(name), new Values(copyBytes(data, count * Values.BYTES_PER_ELEMENT).buffer)] as const;
    });
    const [x, y, z] = named.splice(0, 3).map(([, values]) => values as A);
    const columns = Object.fromEntries(named);
    return { length: count, x, y, z, columns, scale: scale as Triple, offset: offset as Triple, crs: readOptionalText(crs) };
  });
}

/** An open .sec file. Queries decode only the chunks that they may match. */
export class Reader extends Handle {
  /** The number of points. */
  readonly length: number;
  readonly extent: Extent;
  /** Compact groups of points that can be read alone. */
  readonly chunks: readonly { length: number; extent: Extent }[];
  /** The names of the columns and bit fields besides x, y and z. */
  readonly columns: readonly string[];
  readonly crs: string | undefined;

  /** Copies the file, and reads its index. */
  constructor(file: Bytes) {
    const borrowed = new Scope();
    let address: number;
    try {
      address = call("tercet_cloud_open", u32, () => borrowed.bytes(file));
    } catch (error) {
      borrowed.free();
      throw error;
    }
    super({ address, free: "tercet_cloud_reader_free", borrowed });
    const info = inspect("tercet_cloud_info", infoLayout, address);
    this.length = Number(info.points);
    this.extent = info.extent as Extent;
    this.chunks = array(chunkLayout, info.chunkCount).read(info.chunks) as { length: number; extent: Extent }[];
    this.columns = readTexts(info.columns, info.columnCount);
    this.crs = readOptionalText(info.crs);
  }

  /** The matching points in their original order, with real values and each bit field apart. */
  read(query: Query = {}): Points {
    return takePoints(call("tercet_cloud_read", u32, (scope) => [Reader.address(this), putQuery(scope, query)]));
  }

  /** Like {@link read}, with the arrays as the file holds them. */
  readStored(query: Query = {}): Points<Axis> {
    return takePoints(call("tercet_cloud_read", u32, (scope) => [Reader.address(this), putQuery(scope, query, true)]));
  }

  /** Like {@link read}, for one chunk, so that a large cloud needs little memory. */
  readChunk(chunk: number, query: Query = {}): Points {
    const index = unsigned(chunk, 32, "the chunk");
    return takePoints(call("tercet_cloud_read_chunk", u32, (scope) => [Reader.address(this), index, putQuery(scope, query)]));
  }

  /** The matching points as packed little-endian records. For a cloud from LAS, they are its own. */
  readRecords(query: Query = {}): Uint8Array<ArrayBuffer> {
    return callForBytes("tercet_cloud_read_records", (scope) => [Reader.address(this), putQuery(scope, query)]);
  }

  /** The matching points as a new .sec file. */
  extract(query: Query = {}, options: WriteOptions = {}): Uint8Array<ArrayBuffer> {
    return callForBytes("tercet_cloud_extract", (scope) => [Reader.address(this), putQuery(scope, query), putOptions(scope, options)]);
  }
}

/** Opens a file, reads the matching points and frees it. */
export function decode(file: Bytes, query: Query = {}): Points {
  const reader = new Reader(file);
  try {
    return reader.read(query);
  } finally {
    reader.free();
  }
}

/** Encodes points as a .sec file. Customary names, such as `gps_time` or `red`, pick the models. */
export function encode(points: Pick<Points<Axis>, "x" | "y" | "z"> & Partial<Points<Axis>>, options: WriteOptions = {}): Uint8Array<ArrayBuffer> {
  const { x, y, z, columns = {}, scale = [1, 1, 1], offset = [0, 0, 0], crs } = points;
  if (scale.length !== 3 || offset.length !== 3) refuse("scale and offset have three numbers each");
  return callForBytes("tercet_cloud_encode", (scope) => {
    const named = [...Object.entries({ x, y, z }), ...Object.entries(columns)].map(([name, values]) => {
      const type = ARRAYS.findIndex((known) => known.name === typeName(values));
      if (type < 0) refuse(`${name} is ${typeName(values)}, not a typed array`);
      if (values.length !== x.length) refuse(`${name} has ${values.length} numbers, but x has ${x.length}`);
      return { name: scope.text(name, "a column's name"), type, data: scope.copy(values) };
    });
    const [arrays, arrayCount] = scope.list(arrayLayout, named);
    const cloud = { count: x.length, arrays, arrayCount, scale, offset, crs: scope.optionalText(crs, "crs") };
    return [scope.put(cloudLayout, cloud), putOptions(scope, options)];
  });
}

/** Decodes a whole file, keeps nothing, and throws unless every byte is right. */
export function verify(file: Bytes): void {
  scoped((scope) => check(scope, "tercet_cloud_verify", ...scope.bytes(file)));
}
