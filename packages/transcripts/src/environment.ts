export interface Environment {
  env: NodeJS.ProcessEnv;
  home: string;
}
