// What format-1.db holds. Neither may ever change: users have files like it.
const T0 = 1_780_000_000_000
const WORDS = ['The', ' quick', ' 狐狸', '\ud83e', '\udd8a', '\0', '\u2028', '', ' "jumps"\n']

function conversation(from, to, voice) {
  return Array.from({ length: to - from }, (_, index) => {
    const seq = from + index
    const at = { seq, time: T0 + seq * 13 - (seq % 7) * 40 }
    if (seq % 50 > 43) return { type: 'ping', ...at, data: null }
    if (seq % 50 > 0) return { type: 'delta', ...at, data: { by: voice, part: [{ text: WORDS[seq % 9] }], n: 1 } }
    const data = { none: [], texts: WORDS, dt: [5, -3, 70_000], mixed: [1, 'a', []], later: [] }
    return { type: '消息', ...at, data, sourceEventSeqs: [1, 2, 3, 900], surfaceOp: 'append' }
  })
}

const extremes = [Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER, 0].map((time, seq) => ({
  type: 'edge',
  seq,
  time,
  data: JSON.parse(`{"z":1.5e300,"__proto__":{"seq":${seq}},"a":[9007199254740991,-9007199254740991]}`),
  more: true,
}))

const header = (id, fields = {}) => ({ id, version: 0, createdAt: T0, ...fields })
const deleted = conversation(0, 120, 'deleted')
const hard = conversation(0, 400, 'hard')

/** By id. */
export const sessions = [
  { header: header('empty'), summary: undefined, events: [] },
  {
    header: header('fork', { parentSession: 'hard' }),
    summary: undefined,
    events: [...hard.slice(0, 75), ...conversation(75, 80, 'fork')],
  },
  { header: header('hard'), summary: { title: 'Sealed hard' }, events: hard },
  {
    header: header('loose 会话', { version: 4, cwd: 'C:\\work', vocabulary: 'other', own: { b: 1, a: [] } }),
    summary: { title: '标题', count: 3 },
    events: extremes,
  },
  { header: header('orphan', { parentSession: 'deleted' }), summary: undefined, events: deleted.slice(0, 60) },
  { header: header('sealed'), summary: undefined, events: conversation(0, 1000, 'sealed') },
]
