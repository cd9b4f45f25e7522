from types import SimpleNamespace

from stand_in import STATE, Machine, logged

from .exception import NotFoundError


class App:
    lookup = logged("App.lookup", is_method=False)(lambda name, create_if_missing: name)


class Image:
    from_registry = logged("Image.from_registry", is_method=False)(lambda tag: Image())
    entrypoint = logged("Image.entrypoint")(lambda self, commands: self)


class Sandbox(Machine):
    terminate = logged("Sandbox.terminate")(lambda self, wait: self.destroy())
    copy_from_local = logged("SandboxFilesystem.copy_from_local")(Machine.put)
    copy_to_local = logged("SandboxFilesystem.copy_to_local")(Machine.get)
    filesystem = property(lambda self: self)

    @staticmethod
    @logged("Sandbox.create", is_method=False)
    def create(*command, name, block_network, **others):
        return Sandbox(name, not block_network).boot()

    @staticmethod
    @logged("Sandbox.from_name", is_method=False)
    def from_name(app, name):
        if not (STATE / name).exists():
            raise NotFoundError
        return Sandbox(name, False)

    @logged("Sandbox.exec")
    def exec(self, *argv, stdout, stderr):
        return SimpleNamespace(wait=lambda: self.run(argv))
