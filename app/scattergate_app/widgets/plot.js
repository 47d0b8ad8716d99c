// A density picture with its axes, and a polygon or a level that can be dragged. Places are shares of each axis.
const SIZE = 340;
const LEFT = 54;
const TOP = 12;
const KEY_STEP = 0.005;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const within = (share) => Math.min(Math.max(share, 0), 1);

export default {
  template: `
    <svg class="plot" :class="{ drawing }" viewBox="0 0 410 396" role="group" :aria-label="y.title + ' against ' + x.title"
         :data-shown="shown" @pointerdown="addCorner" @pointermove="move" @pointerup="release" @dblclick="finish">
      <svg :x="px(0)" :y="py(1)" :width="size" :height="size" :viewBox="[px(0), py(1), size, size].join(' ')">
        <image v-if="image" :href="image" :x="px(0)" :y="py(1)" :width="size" :height="size" />
        <polygon v-if="corners.length" class="outline" :points="corners.map(([u, v]) => px(u) + ',' + py(v)).join(' ')"
                 @pointerdown="grab($event, 'all')" />
      </svg>
      <rect :x="px(0)" :y="py(1)" :width="size" :height="size" fill="none" stroke="#8b969e" />
      <g v-for="[share, label] in x.ticks">
        <line :x1="px(share)" :x2="px(share)" :y1="py(0)" :y2="py(0) + 4" stroke="#8b969e" />
        <text :x="px(share)" :y="py(0) + 17" text-anchor="middle">{{ label }}</text>
      </g>
      <g v-for="[share, label] in y.ticks">
        <line :x1="px(0) - 4" :x2="px(0)" :y1="py(share)" :y2="py(share)" stroke="#8b969e" />
        <text :x="px(0) - 6" :y="py(share) + 4" text-anchor="end">{{ label }}</text>
      </g>
      <text class="title" :x="px(0.5)" :y="py(0) + 36" text-anchor="middle">{{ x.title }}</text>
      <text class="title" :transform="'translate(14,' + py(0.5) + ') rotate(-90)'" text-anchor="middle">{{ y.title }}</text>
      <circle v-for="([u, v], index) in corners" class="handle" r="5.5" :cx="px(within(u))" :cy="py(within(v))"
              tabindex="0" role="button" :aria-label="'Corner ' + (index + 1) + '. Arrow keys move it.'"
              @pointerdown="grab($event, index)" @keydown="nudge($event, index)" />
      <g v-if="height !== null" style="cursor: ns-resize" @pointerdown="grab($event, 'level')">
        <line :x1="px(0)" :x2="px(1)" :y1="py(height)" :y2="py(height)" stroke="transparent" stroke-width="16" />
        <line :x1="px(0)" :x2="px(1)" :y1="py(height)" :y2="py(height)" stroke="#1b2329" stroke-width="1.5" />
        <circle class="handle" r="7" :cx="px(1)" :cy="py(height)" tabindex="0" role="button"
                aria-label="The level. Arrow keys move it." @keydown="nudge($event, 'level')" />
      </g>
    </svg>`,
  props: { image: String, x: Object, y: Object, polygon: Array, level: Number, drawing: Boolean, shown: Number },
  data() {
    return { size: SIZE, corners: [], height: null, held: null, last: null, moved: false };
  },
  watch: {
    shown: { handler: "takeShapes", immediate: true },
    drawing: "takeShapes",
  },
  mounted() {
    window.addEventListener("keydown", this.endDrawingByKey);
  },
  unmounted() {
    window.removeEventListener("keydown", this.endDrawingByKey);
  },
  methods: {
    within,
    px: (share) => LEFT + SIZE * share,
    py: (share) => TOP + SIZE * (1 - share),
    takeShapes() {
      if (this.held !== null) return;
      this.corners = this.drawing ? [] : (this.polygon ?? []).map((corner) => [...corner]);
      this.height = this.level == null ? null : within(this.level);
    },
    placeOf(event) {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.$el.getScreenCTM().inverse());
      return [within((point.x - LEFT) / SIZE), within(1 - (point.y - TOP) / SIZE)];
    },
    grab(event, what) {
      if (this.drawing && what !== 0) return;
      event.stopPropagation();
      if (this.drawing) return this.finish();
      this.held = what;
      this.last = this.placeOf(event);
      this.moved = false;
      this.$el.setPointerCapture(event.pointerId);
    },
    move(event) {
      if (this.held === null) return;
      const [u, v] = this.placeOf(event);
      if (this.held === "level") this.height = v;
      else if (this.held === "all") this.corners = this.corners.map(([a, b]) => [a + u - this.last[0], b + v - this.last[1]]);
      else this.corners[this.held] = [u, v];
      this.last = [u, v];
      this.moved = true;
    },
    release() {
      if (this.held !== null && this.moved) this.report(this.held);
      this.held = null;
    },
    nudge(event, what) {
      if (!(event.key in ARROWS) || this.drawing) return;
      event.preventDefault();
      const [across, up] = ARROWS[event.key].map((way) => way * KEY_STEP * (event.shiftKey ? 10 : 1));
      if (what === "level") this.height = within(this.height + up);
      else this.corners[what] = [this.corners[what][0] + across, this.corners[what][1] + up];
      this.report(what);
    },
    report(what) {
      if (what === "level") this.$emit("level", { share: this.height });
      else this.$emit("polygon", { corners: this.corners });
    },
    addCorner(event) {
      if (!this.drawing) return;
      const [u, v] = this.placeOf(event);
      const previous = this.corners.at(-1);
      // The second click of a double click is no new corner.
      if (!previous || Math.hypot(u - previous[0], v - previous[1]) > 2 * KEY_STEP) this.corners.push([u, v]);
    },
    finish() {
      if (this.drawing && this.corners.length >= 3) this.report("all");
    },
    endDrawingByKey(event) {
      if (!this.drawing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") this.finish();
      else this.$emit("polygon", { corners: [] });
    },
  },
};
