- name: Web servers
  hosts: web
  gather_facts: false
  tasks:
    - name: Ask for the version
      ansible.builtin.uri:
        url: http://localhost/version
        return_content: true
      register: version

    - name: The release is live
      ansible.builtin.assert:
        that: version.content | trim == release
        fail_msg: "serves {{ version.content | trim }}, not {{ release }}"
