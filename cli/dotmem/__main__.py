from dotmem.commands.main import main

main()
