// The process of one case. It takes the case's name and setting as arguments, and sends its rows to the parent.
const [name, setting] = process.argv.slice(2)
const { run } = await import(`./cases/${name}.ts`)
process.send(await run(JSON.parse(setting)), () => process.disconnect())
