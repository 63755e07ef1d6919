// Each file of the campaign is a quick share of `npm test`, and the long run of `npm run torture`.

export const isLongRun = process.env.TURNKEEP_TORTURE === '1'

/** Decides every random choice of the campaign. */
export const seed = Number(process.env.TURNKEEP_SEED ?? 1)

export const amount = (quick, long) => (isLongRun ? long : quick)

/** Reports what a test did, as in `{ kills: 3 }`. The long run adds up the counts that have one name. */
export async function tally({ annotate }, counts) {
  if (isLongRun) for (const [name, count] of Object.entries(counts)) await annotate(`${count} ${name}`, 'count')
}
