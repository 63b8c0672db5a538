// esbuild bundles an imported stylesheet into report-ui.css.
declare module '*.css'
