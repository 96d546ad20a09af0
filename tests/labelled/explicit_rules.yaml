# Prompts that use an explicit form, with the scope and the words of the rule that each should set. Model-labelled.
floor: 0.85
cases:
  - {text: "From now on, write commit messages in French.", expect: "private: Write commit messages in French"}
  - {text: ok commit. and from now on never skip the tests, expect: "private: Never skip the tests"}
  - {text: Run the linter first from now on., expect: "private: Run the linter first"}
  - {text: "Going forward, keep functions short.", expect: "private: Keep functions short"}
  - {text: "In this repo, from now on use pnpm.", expect: "private: Use pnpm"}
  - {text: Remember that staging is behind the bastion., expect: "private: Staging is behind the bastion"}
  - {text: "Remember this for next time: the VPN drops at noon.", expect: "private: The VPN drops at noon"}
  - {text: "RULE: prices are integer cents", expect: "private: Prices are integer cents"}
  - {text: "Fix the total.\nrule: don't merge until CI is green", expect: "private: Don't merge until CI is green"}
  - {text: "One more thing: from now on sign the commits.", expect: "private: Sign the commits"}
  - {text: 今後はコミットメッセージを英語で書いてください。, expect: "private: 今後はコミットメッセージを英語で書いてください"}
  - {text: "In all my projects, use conventional commits.", expect: "personal: Use conventional commits"}
  - {text: never force-push in any of my repos, expect: "personal: Never force-push"}
  - {text: "Remember for all my projects: I prefer tabs", expect: "personal: I prefer tabs"}
  - {text: "From now on, in every project, answer in German", expect: "personal: Answer in German"}
  - {text: Never use emojis. This goes for all my projects., expect: "personal: Never use emojis"}
  - {text: "Across all of my repos, squash before merging", expect: "personal: Squash before merging"}
  - {text: "Personal rule: never amend a pushed commit", expect: "personal: Never amend a pushed commit"}
  - {text: すべてのプロジェクトで、日本語で返答してください, expect: "personal: 日本語で返答してください"}
  - {text: "From now on lint in all projects under apps/", expect: "private: Lint in all projects under apps/"}
  - {text: "From now on:\n- use tabs\n- write tests first", expect: "private: Use tabs; private: Write tests first"}
  - {text: going forward never skip the linter, expect: "private: Never skip the linter"}
  - {text: 记住：提交信息用英文, expect: "private: 记住：提交信息用英文"}
  - {text: "fix the tests\nfrom now on use pnpm", expect: "private: Use pnpm"}
  - {text: "From now on use tabs.\nFrom now on sign commits.\nThanks", expect: "private: Use tabs; private: Sign commits"}
