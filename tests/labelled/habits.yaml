# Model-labelled. Each case is what one person typed after the agent's work, a sentence a session, among the `others`.
# `expect` says whether the sentences are one habit. A habit is found if one suggestion has three of them and no other.
floor: 0.88
others:
  - The cart total is wrong when a coupon has expired.
  - Add a column for refunds to the orders table.
  - Why does the import time out on large files?
  - Move the tax rates into the settings file.
  - The login page flickers in Safari.
  - Rename the billing module to invoicing.
  - Can you make the sidebar collapse on small screens?
  - Upgrade the database driver.
  - Add a button that exports the report.
  - Check why the nightly job sends two mails.
cases:
  - {expect: true, said: ["Do we need tests for this?", "Does this need a test?", "Should we add tests?", "Any tests needed here?", "Do we need to add or update any tests?"]}
  - {expect: true, said: ["Update the changelog too.", "Please add this to the changelog.", "and the changelog entry?", "Don't forget to update the changelog", "update CHANGELOG.md"]}
  - {expect: true, said: ["Run the linter before you finish.", "Did you run the linter?", "run lint and typecheck", "Please run the linter.", "Run the linter again"]}
  - {expect: true, said: ["Remove the comments that you added.", "Too many comments, remove them.", "Delete the obvious comments.", "remove those useless comments", "Drop the extra comments."]}
  - {expect: true, said: ["Is the README still up to date?", "Update the README as well.", "Does the README need an update?", "Please update the readme and docs.", "Are the docs up to date?"]}
  - {expect: true, said: ["Can this be simpler?", "Make it simpler.", "Is there a simpler way?", "Can you make this code simpler?", "Try to simplify the code."]}
  - {expect: true, said: ["Take a screenshot to check it.", "Check it in the browser and take a screenshot.", "Show me a screenshot.", "Did you check it in the browser?", "take a screenshot of the page"]}
  - {expect: true, said: ["Add the German translations too.", "The translations are missing.", "Add translations for the new strings.", "Did you add the translations?", "We also need the translations."]}
  - {expect: true, said: ["Review your own changes for bugs.", "Review the changes once more.", "Please review your changes.", "Now review the diff critically.", "Do a careful review of your changes."]}
  - {expect: true, said: ["Bump the version number.", "bump the version as well", "Did you bump the version?", "The version needs a bump.", "Increase the patch version."]}
  - {expect: true, said: ["Is there any dead code left?", "Remove any dead code.", "Clean up the unused code.", "Any unused code to remove?", "Check for dead code."]}
  - {expect: true, said: ["Bitte die Dokumentation aktualisieren.", "Dokumentation bitte auch aktualisieren.", "Kannst du die Dokumentation aktualisieren?", "Ist die Dokumentation aktuell?"]}
  - {expect: true, said: ["Añade pruebas para esto.", "Añade también las pruebas.", "¿Faltan pruebas para esto?", "Añade pruebas unitarias para esto."]}
  - {expect: true, said: ["ドキュメントも更新してください。", "ドキュメントの更新は必要ですか？", "ドキュメントを更新して", "関連するドキュメントも更新してください"]}
  - {expect: true, said: ["请补充单元测试。", "需要补充单元测试吗？", "再补充一下单元测试", "单元测试也补充一下。"]}
  - {expect: true, said: ["Обнови документацию тоже.", "Обнови документацию, пожалуйста.", "И обнови документацию.", "Документацию обновил?"]}
  - {expect: false, said: ["yes", "Yes.", "yes", "yes!"]}
  - {expect: false, said: ["commit", "commit this", "Commit it", "commit that"]}
  - {expect: false, said: ["continue", "Continue.", "continue", "continue"]}
  - {expect: false, said: ["はい", "はい。", "はい", "続けて"]}
  - {expect: false, said: ["/review-pr 12", "/review-pr 14", "/review-pr 15", "/review-pr 19"]}
  - {expect: false, said: ["[12:01:07] GET /api/orders/81 -> 500 (12ms)", "[09:44:10] GET /api/orders/7 -> 500 (9ms)", "[17:20:31] GET /api/orders/33 -> 500 (14ms)"]}
  - {expect: false, said: ["Add a dark theme.", "Add a search box.", "Add retries to the uploader.", "Add paging to the list."]}
  - {expect: false, said: ["Fix the broken footer link.", "Fix the rounding of prices.", "Fix the crash at start-up.", "Fix the date picker."]}
  - {expect: false, said: ["Make the header blue.", "Make the query faster.", "Make the field optional.", "Make the modal bigger."]}
