/** Not in the table of routes, because its reply is a file. A POST, so that no link or prefetch sets off the work. */
export const backupRoute = { method: "POST", path: "/backup", ownerOnly: true } as const;
