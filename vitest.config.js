import { defineConfig } from 'vitest/config'

export default defineConfig(({ mode }) => ({
  test: {
    // The `.slow.ts` files install the package and fetch other versions of Node: `npm run test:package`.
    include: [mode === 'package' ? 'test/package/*.slow.ts' : 'test/**/*.test.ts'],
    globalSetup: ['test/support/postgres/global-setup.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Most tests wait for disks and child processes, so no core is kept back.
    maxWorkers: '100%',
    // Tests start real processes and servers. The timeout only catches a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}))
