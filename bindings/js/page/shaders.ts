/** Points are drawn off screen, then shaded by their depth. Depth is stored as its logarithm. */

const PREAMBLE = "#version 300 es\nprecision highp float;\nconst float OCTAVES = 24.0;\n";

export const POINT_VERTEX = `${PREAMBLE}
layout(location = 0) in vec4 floats;
layout(location = 1) in vec4 words;
uniform mat3 axes;
uniform vec3 target;
uniform vec2 lens, range;
uniform float orbit, pointSize, smallest, white;
uniform int colouring;
flat out vec3 colour;

const vec3 RAMP[6] = vec3[](vec3(.16, .24, .56), vec3(.13, .52, .66), vec3(.27, .73, .55),
                            vec3(.75, .85, .38), vec3(.98, .70, .33), vec3(1., .94, .86));
// LAS's classes from 0: two for unclassified, ground, three of vegetation, building, noise,
// key point and water.
const vec3 CLASSES[10] = vec3[](vec3(.62), vec3(.72), vec3(.74, .58, .38), vec3(.62, .82, .42),
    vec3(.38, .72, .36), vec3(.2, .58, .32), vec3(.93, .42, .32), vec3(.9, .3, .8),
    vec3(.95, .85, .3), vec3(.28, .55, .92));

void main() {
  vec3 seen = (floats.xyz - target) * axes;
  float depth = orbit - seen.z;
  gl_Position = vec4(seen.xy * lens / depth, 2.0 * (log2(depth) + 18.0) / OCTAVES - 1.0, 1.0);
  if (depth <= 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
  gl_PointSize = clamp(pointSize / depth, smallest, 8.0 * smallest);

  float level = clamp(((colouring == 2 ? floats.w : floats.z) - range.x) / (range.y - range.x), 0.0, 1.0);
  int stop = min(int(level * 5.0), 4);
  if (colouring == 0) colour = words.rgb / white;
  else if (colouring == 1) colour = mix(RAMP[stop], RAMP[stop + 1], level * 5.0 - float(stop));
  else if (colouring == 2) colour = vec3(0.15 + 0.85 * pow(level, 0.8));
  else if (words.a < 10.0) colour = CLASSES[int(words.a)];
  else colour = 0.65 + 0.3 * cos(words.a * 2.4 + vec3(0.0, 2.1, 4.2));
}`;

export const POINT_FRAGMENT = `${PREAMBLE}
flat in vec3 colour;
out vec4 pixel;
void main() { pixel = vec4(colour, 1.0); }`;

export const SHADE_VERTEX = `${PREAMBLE}
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }`;

/** Eye-dome lighting: a pixel darkens as far as its neighbours stand in front of it. */
export const SHADE_FRAGMENT = `${PREAMBLE}
uniform highp sampler2D colours, depths;
uniform int reach;
out vec4 pixel;
void main() {
  ivec2 here = ivec2(gl_FragCoord.xy), last = textureSize(depths, 0) - 1;
  float depth = texelFetch(depths, here, 0).r, hidden = 0.0;
  for (int side = 0; side < 4; side++) {
    ivec2 offset = (side < 2 ? ivec2(reach, 0) : ivec2(0, reach)) * (side % 2 * 2 - 1);
    hidden += max(depth - texelFetch(depths, clamp(here + offset, ivec2(0), last), 0).r, 0.0);
  }
  float light = 0.35 + 0.65 * exp(-25.0 * OCTAVES * hidden);
  pixel = depth == 1.0 ? vec4(0.0) : vec4(min(1.1 * light * texelFetch(colours, here, 0).rgb, 1.0), 1.0);
}`;
