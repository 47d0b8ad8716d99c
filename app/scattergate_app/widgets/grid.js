// A sheet that is edited as in a spreadsheet. The first column, the file, is fixed.
export default {
  template: `
    <div class="grid-box">
      <div class="line">
        <q-btn outline color="primary" label="Fill down" :disable="!cursor" @mousedown.prevent @click="fillDown" />
        <q-btn outline color="primary" label="Add a column" @click="addColumn" />
        <q-btn flat color="primary" label="Undo" :disable="history.length < 2" @click="undo" />
        <slot />
        <span class="soft small">Paste from Excel with Ctrl+V. Shift and the arrows choose cells, and Ctrl+D fills them.</span>
      </div>
      <div class="grid-scroll">
        <table class="grid" @keydown="key" @paste="paste">
          <thead><tr>
            <th style="width: 44px"></th>
            <th class="name">file</th>
            <th v-for="column in editable" :style="{ minWidth: widthOf(column) + 'ch' }">
              <input v-model="names[column]" aria-label="Heading" size="4" :title="meanings[names[column]]" @change="changed" />
              <button :aria-label="'Remove the column ' + names[column]" tabindex="-1" @click="removeColumn(column)">×</button>
            </th>
            <th style="width: 24px"></th>
          </tr></thead>
          <tbody><tr v-for="(cells, row) in table" :key="row">
            <td><img v-if="thumbnails[row]" :src="thumbnails[row]" loading="lazy" alt="" /></td>
            <td :class="{ wrong: why(row, 0) }">
              <div class="name">{{ cells[0].replace(shared, '') }}</div>
              <div v-if="why(row, 0)" class="why" role="alert">{{ why(row, 0) }}</div>
            </td>
            <td v-for="column in editable" :class="{ chosen: isChosen(row, column), wrong: why(row, column) }">
              <input v-model="cells[column]" size="3" :data-cell="row + ',' + column"
                     :aria-label="names[column] + ', row ' + (row + 1)" autocomplete="off" spellcheck="false"
                     @mousedown="extending = $event.shiftKey" @focus="enter($event, row, column)" @input="typed" />
              <div v-if="why(row, column)" class="why" role="alert">{{ why(row, column) }}</div>
            </td>
            <td><button :aria-label="'Leave out row ' + (row + 1)" title="Leave this tube out" @click="removeRow(row)">×</button></td>
          </tr></tbody>
        </table>
      </div>
    </div>`,
  props: { columns: Array, rows: Array, thumbnails: Array, problems: Object, meanings: Object, shared: String, loaded: Number },
  data() {
    return { names: [], table: [], history: [], cursor: null, anchor: null, extending: false, timer: null };
  },
  computed: {
    editable() {
      return this.names.map((_, column) => column).slice(1);
    },
    chosenRows() {
      return [this.anchor.row, this.cursor.row].sort((a, b) => a - b);
    },
  },
  watch: {
    loaded: {
      immediate: true,
      handler() {
        this.history.push(JSON.stringify([this.columns, this.rows]));
        [this.names, this.table] = JSON.parse(this.history.at(-1));
      },
    },
  },
  mounted() {
    this.$el.addEventListener("focusout", () => this.timer && this.changed());
  },
  methods: {
    widthOf(column) {
      const longest = this.table.reduce((most, cells) => Math.max(most, cells[column].length), 4);
      return Math.max(Math.min(longest, 30) + 4, this.names[column].length + 7);
    },
    why(row, column) {
      return this.problems[row + "," + column];
    },
    isChosen(row, column) {
      if (this.cursor?.column !== column) return false;
      return this.chosenRows[0] <= row && row <= this.chosenRows[1];
    },
    enter(event, row, column) {
      this.cursor = { row, column };
      if (!this.extending || this.anchor?.column !== column) this.anchor = this.cursor;
      this.extending = false;
      event.target.select();
    },
    go(row, column) {
      this.$el.querySelector('[data-cell="' + row + "," + column + '"]')?.focus();
    },
    key(event) {
      if (!event.target.dataset.cell) return;
      const { row, column } = this.cursor;
      const withControl = event.ctrlKey || event.metaKey;
      const rowsDown = { ArrowDown: 1, Enter: 1, ArrowUp: -1 }[event.key];
      const atStart = event.target.selectionStart === 0;
      const atEnd = event.target.selectionEnd === event.target.value.length;
      if (withControl && event.key === "d") this.fillDown();
      else if (withControl && event.key === "z") this.undo();
      else if (rowsDown) {
        this.extending = event.shiftKey && event.key !== "Enter";
        this.go(row + rowsDown, column);
      } else if (event.key === "ArrowLeft" && atStart) this.go(row, column - 1);
      else if (event.key === "ArrowRight" && atEnd) this.go(row, column + 1);
      else return;
      event.preventDefault();
    },
    // The chosen cells take the top one's value. With only one chosen, the empty cells below it do.
    fillDown() {
      const column = this.cursor.column;
      let [first, last] = this.chosenRows;
      if (first === last) while (this.table[last + 1]?.[column] === "") last++;
      for (let row = first + 1; row <= last; row++) this.table[row][column] = this.table[first][column];
      this.changed();
    },
    paste(event) {
      const text = event.clipboardData.getData("text/plain");
      if (!event.target.dataset.cell || !/[\t\n]/.test(text)) return;
      event.preventDefault();
      const block = text.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => line.split("\t"));
      const [first, last] = this.chosenRows;
      if (block.length === 1) block.push(...Array(last - first).fill(block[0]));
      if (first + block.length > this.table.length) {
        const room = this.table.length - first;
        return this.$emit("refused", { text: `Nothing was pasted: that is ${block.length} rows, and there are ${room} from here. Copy them without their heading.` });
      }
      for (const [down, cells] of block.entries()) {
        while (this.cursor.column + cells.length > this.names.length) this.appendColumn();
        for (const [across, cell] of cells.entries()) this.table[first + down][this.cursor.column + across] = cell.trim();
      }
      this.changed();
    },
    appendColumn() {
      let number = 1;
      while (this.names.includes("new_" + number)) number++;
      this.names.push("new_" + number);
      for (const cells of this.table) cells.push("");
    },
    addColumn() {
      this.appendColumn();
      this.changed();
      this.$nextTick(() => [...this.$el.querySelectorAll("th input")].at(-1).select());
    },
    removeColumn(column) {
      this.names.splice(column, 1);
      for (const cells of this.table) cells.splice(column, 1);
      this.cursor = null;
      this.changed();
    },
    removeRow(row) {
      this.table.splice(row, 1);
      this.cursor = null;
      this.changed();
    },
    undo() {
      if (this.timer) this.changed();
      if (this.history.length < 2) return;
      this.history.pop();
      [this.names, this.table] = JSON.parse(this.history.pop());
      this.changed();
    },
    typed() {
      clearTimeout(this.timer);
      this.timer = setTimeout(this.changed, 500);
    },
    changed() {
      clearTimeout(this.timer);
      this.timer = null;
      this.history.push(JSON.stringify([this.names, this.table]));
      this.$emit("edited", { columns: this.names, rows: this.table });
    },
  },
};
