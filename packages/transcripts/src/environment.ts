/** The variables and the home folder that agents get, which decide where they keep their files. */
export interface Environment {
  env: NodeJS.ProcessEnv;
  home: string;
}
